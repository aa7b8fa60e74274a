#include "inproc/recorder/papi.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <clocale>
#include <cstring>

#include "inproc/wire/settings.hpp"

namespace taskscope::recorder {
namespace {

Papi g_papi;
bool g_usable;
void* g_library;
decltype(&uselocale) g_use_locale;

// The program's own is the one that suits the machine.
void open_library() {
    const char* loaded = nullptr;
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t /*size*/, void* found) {
            if (std::strstr(module->dlpi_name, "/libpapi.so") != nullptr)
                *static_cast<const char**>(found) = module->dlpi_name;
            return 0;
        },
        static_cast<void*>(&loaded));
    if (loaded != nullptr) g_library = dlmopen(LM_ID_NEWLM, loaded, RTLD_NOW);
    for (const char* name : wire::kPapiLibraries) {
        if (g_library == nullptr) g_library = dlmopen(LM_ID_NEWLM, name, RTLD_NOW);
    }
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

int (*g_library_init)(int);
int (*g_thread_init)(unsigned long (*)());

void find_functions() {
    open_library();
    bool found = g_library != nullptr;
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
        function = found ? reinterpret_cast<Function*>(dlsym(g_library, name)) : nullptr;
        found = function != nullptr;
    };
    find(g_use_locale, "uselocale");
    find(g_thread_init, "PAPI_thread_init");
    find(g_papi.create_eventset, "PAPI_create_eventset");
    find(g_papi.add_named_event, "PAPI_add_named_event");
    find(g_papi.remove_named_event, "PAPI_remove_named_event");
    find(g_papi.start, "PAPI_start");
    find(g_papi.read, "PAPI_read");
    find(g_papi.stop, "PAPI_stop");
    find(g_papi.cleanup_eventset, "PAPI_cleanup_eventset");
    find(g_papi.destroy_eventset, "PAPI_destroy_eventset");
    find(g_library_init, "PAPI_library_init");
    dlerror();
}

}  // namespace

void open_papi() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
}

const Papi* load_papi() {
    open_papi();
    if (g_library_init == nullptr) return nullptr;
    // The namespace has its own libc, which did not start this thread, and so has not given it its tables of
    // characters.
    g_use_locale(LC_GLOBAL_LOCALE);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { g_usable = initialise(g_library_init) && g_thread_init(pthread_self) == Papi::kOk; });
    return g_usable ? &g_papi : nullptr;
}

}  // namespace taskscope::recorder
