#include "recorder/papi.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <cstdio>
#include <initializer_list>

namespace taskscope::recorder {
namespace {

Papi g_papi;
bool g_usable;

void* open_library() {
    if (dlsym(RTLD_DEFAULT, "PAPI_library_init") != nullptr) return dlopen(nullptr, RTLD_NOW);
    for (const char* suffix : {"", ".7.2", ".7.1", ".7.0", ".7", ".6.0", ".6", ".5.7", ".5"}) {
        char name[32];
        static_cast<void>(std::snprintf(name, sizeof name, "libpapi.so%s", suffix));
        if (void* library = dlopen(name, RTLD_NOW)) return library;
    }
    return nullptr;
}

// PAPI starts only for a caller that states its very version; the functions that we use are the same in all of them.
bool initialise(int (*library_init)(int)) {
    for (int major = 5; major <= 9; ++major) {
        for (int minor = 0; minor <= 9; ++minor) {
            const int version = major << 24 | minor << 16;
            if (library_init(version) == version) return true;
        }
    }
    return false;
}

void load() {
    void* library = open_library();
    bool found = library != nullptr;
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
        function = found ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
        found = function != nullptr;
    };
    int (*library_init)(int) = nullptr;
    int (*thread_init)(unsigned long (*)()) = nullptr;
    find(library_init, "PAPI_library_init");
    find(thread_init, "PAPI_thread_init");
    find(g_papi.create_eventset, "PAPI_create_eventset");
    find(g_papi.add_named_event, "PAPI_add_named_event");
    find(g_papi.remove_named_event, "PAPI_remove_named_event");
    find(g_papi.start, "PAPI_start");
    find(g_papi.read, "PAPI_read");
    find(g_papi.stop, "PAPI_stop");
    find(g_papi.cleanup_eventset, "PAPI_cleanup_eventset");
    find(g_papi.destroy_eventset, "PAPI_destroy_eventset");
    g_usable = found && initialise(library_init) && thread_init(pthread_self) == Papi::kOk;
    dlerror();
}

}  // namespace

const Papi* load_papi() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return g_usable ? &g_papi : nullptr;
}

}  // namespace taskscope::recorder
