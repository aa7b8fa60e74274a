// Finds the function that an interposed one stands in for. Adapters are preloaded into every process, so they cannot
// link to their runtime: it may be absent, opened later with RTLD_LOCAL, or there in several copies.
#pragma once

#include <atomic>

namespace taskscope::adapters {

// Each adapter defines this: whether it understands the library behind this dlopen handle. If not, it only forwards.
bool understands_library(void* library);

class NextSymbol {
public:
    struct Target {
        void* function;
        bool observed;
    };

    explicit constexpr NextSymbol(const char* name) : name_(name) {}

    // The function, once it is known to be one that the adapter understands.
    void* observed() const { return observed_.load(std::memory_order_acquire); }

    // `caller` is any address in the calling module; it decides between private copies of the runtime.
    Target resolve(const void* caller) {
        if (void* function = observed()) [[likely]] {
            return {function, true};
        }
        return resolve_slowly(caller);
    }

private:
    Target resolve_slowly(const void* caller);

    const char* name_;
    std::atomic<void*> observed_{nullptr};
    std::atomic<void*> forwarded_{nullptr};
};

}  // namespace taskscope::adapters
