#include "adapters/common/next_symbol.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <cerrno>
#include <cstdint>
#include <cstdio>

namespace taskscope::adapters {
namespace {

struct PrivateBinding {
    const NextSymbol* symbol;
    const void* caller;
    NextSymbol::Target target;
};

constexpr std::size_t kBindingsPerThread = 31;
thread_local PrivateBinding t_bindings[kBindingsPerThread];

const void* module_base(const void* address) {
    Dl_info info{};
    return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

// Searches the module and what it depends on, which never includes a preloaded adapter.
void* find_from(const char* module_path, const char* name) {
    void* module = *module_path != '\0' ? dlopen(module_path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (module == nullptr) return nullptr;
    void* function = dlsym(module, name);
    dlclose(module);
    const bool ours = function != nullptr && module_base(function) == module_base(reinterpret_cast<void*>(&find_from));
    return ours ? nullptr : function;
}

void* find_private(const void* caller, const char* name) {
    Dl_info info{};
    if (dladdr(caller, &info) != 0) {
        if (void* function = find_from(info.dli_fname, name)) return function;
    }
    // A tail call hides the real caller.
    for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
        if (void* function = find_from(module->l_name, name)) return function;
    }
    return nullptr;
}

// The handle stays open: we keep pointers into the library.
bool should_observe(void* function) {
    Dl_info info{};
    if (dladdr(function, &info) == 0) return false;
    void* library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return library != nullptr && understands_library(library);
}

}  // namespace

NextSymbol::Target NextSymbol::resolve_slowly(const void* caller) {
    if (void* function = forwarded_.load(std::memory_order_acquire)) return {function, false};
    const auto hash = reinterpret_cast<std::uintptr_t>(this) + reinterpret_cast<std::uintptr_t>(caller);
    PrivateBinding& binding = t_bindings[hash % kBindingsPerThread];
    if (binding.symbol == this && binding.caller == caller) return binding.target;

    const int saved_errno = errno;
    void* global = dlsym(RTLD_NEXT, name_);
    void* function = global != nullptr ? global : find_private(caller, name_);
    if (function == nullptr) {
        // Without us, the dynamic loader would have ended the program in just this way.
        dprintf(STDERR_FILENO, "symbol lookup error: undefined symbol: %s\n", name_);
        _exit(127);
    }
    const Target target{function, should_observe(function)};
    if (global != nullptr) {
        (target.observed ? observed_ : forwarded_).store(function, std::memory_order_release);
    } else {
        binding = {this, caller, target};
    }
    dlerror();
    errno = saved_errno;
    return target;
}

}  // namespace taskscope::adapters
