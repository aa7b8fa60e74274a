// A sequence that a coroutine produces as it is read, like C++23's std::generator.
#pragma once

#include <coroutine>
#include <iterator>
#include <memory>
#include <utility>

namespace taskscope::exporting {

template <typename T>
class Generator {
public:
    struct promise_type {
        const T* current = nullptr;

        Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(const T& value) {
            current = std::addressof(value);
            return {};
        }
        void return_void() { current = nullptr; }
        void unhandled_exception() { throw; }
    };

    struct Iterator {
        Generator& owner;
        const T* current;

        const T& operator*() const { return *current; }
        void operator++() { current = owner.next(); }
        bool operator==(std::default_sentinel_t /*end*/) const { return current == nullptr; }
    };

    Generator(Generator&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Generator(const Generator&) = delete;
    Generator& operator=(const Generator&) = delete;
    Generator& operator=(Generator&&) = delete;
    ~Generator() {
        if (handle_) handle_.destroy();
    }

    // Null at the end, after which it must not be called again. The value lasts until the next call.
    const T* next() {
        handle_.resume();
        return handle_.promise().current;
    }

    Iterator begin() { return {*this, next()}; }
    std::default_sentinel_t end() { return {}; }

private:
    using Handle = std::coroutine_handle<promise_type>;

    explicit Generator(Handle handle) : handle_(handle) {}

    Handle handle_;
};

}  // namespace taskscope::exporting
