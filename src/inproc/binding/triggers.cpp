// When to bind: after the loader has relocated new objects, and before their constructors run.
//
// The start-up code of nearly every object calls __gmon_start__ at just that moment, so we define it. A program that
// was linked with -pg has its own, which we wrap. An object without start-up code is bound by the next dlsym, which is
// the only way to its functions.
#include <dlfcn.h>
#include <cerrno>

#include "inproc/binding/binder.hpp"
#include "inproc/binding/unseen.hpp"

namespace taskscope::binding {
namespace {

std::atomic<bool> g_opened_since;

// dlsym holds the loader's lock while it runs an indirect function's resolver, and there is no other way to take it.
// Without it, we could meet an object that another thread has mapped and not yet relocated.
void bind_if_changed() {
    const int saved_errno = errno;
    if (objects_have_changed()) static_cast<void>(dlsym(RTLD_DEFAULT, "taskscope_bind_under_lock"));
    errno = saved_errno;
}

void on_start_up(Call& /*call*/) { bind_if_changed(); }
void on_dlopen(Call& /*call*/) { g_opened_since = true; }

void on_dlsym(Call& /*call*/) {
    if (g_opened_since.load(std::memory_order_relaxed) && g_opened_since.exchange(false)) bind_if_changed();
}

// What the recorder opens in that way is its own.
void on_dlmopen(Call& call) {
    const char* caller = path_around(call.return_address);
    const char* path = call.argument<const char*>(1);
    if (call.argument<Lmid_t>(0) == LM_ID_BASE) return on_dlopen(call);
    if (path == nullptr || (caller != nullptr && std::strstr(caller, "libtaskscope.so") != nullptr)) return;
    const int saved_errno = errno;
    note_unseen(path, "dlmopen loads it into a namespace of its own; nor were its calls to other libraries");
    errno = saved_errno;
}

constexpr struct {
    const char* name;
    Hook hook;
} kHooks[] = {{"__gmon_start__", on_start_up},
              {"dlopen", on_dlopen},
              {"dlmopen", on_dlmopen},
              {"dlsym", on_dlsym},
              {"dlvsym", on_dlsym}};

void list_names(NameFilter& filter) {
    for (const auto& [name, hook] : kHooks) filter.add(name_hash(name));
}

Claim claim(const ElfObject& /*object*/, const char* wanted) {
    for (const auto& [name, hook] : kHooks) {
        if (std::strcmp(name, wanted) == 0) return {hook};
    }
    return {};
}

constexpr Adapter kLoaderAdapter{kAdapterVersion, list_names, claim};

void do_nothing() {}

__attribute__((constructor)) void on_load() {
    bind_if_changed();
    start_reporting_unseen();
}

}  // namespace

extern "C" {

using Function = void (*)();

Function taskscope_resolve_and_bind() {
    bind_new_objects(kLoaderAdapter);
    return do_nothing;
}

TASKSCOPE_API void taskscope_bind_under_lock() __attribute__((ifunc("taskscope_resolve_and_bind")));

TASKSCOPE_API void __gmon_start__() { bind_if_changed(); }

}  // extern "C"
}  // namespace taskscope::binding
