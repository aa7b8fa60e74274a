#include "inproc/adapters/parsec/library.hpp"

#include <taskscope/runtime.h>
#include <cstdio>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/parsec/mpi.hpp"

namespace taskscope::adapters {
namespace parsec {

Library g_parsec;

namespace {

bool is_known_version(const binding::Library& library) {
    Library& api = g_parsec;
    int major = 0;
    int minor = 0;
    int release = 0;
    if (int (*get)(int*, int*, int*) = nullptr; find(library, "parsec_version", get)) get(&major, &minor, &release);
    static_cast<void>(std::snprintf(api.version, sizeof api.version, "%d.%d.%d", major, minor, release));
    if (!find(library, "parsec_vpmap_get_nb_vp", api.virtual_process_count))
        find(library, "vpmap_get_nb_vp", api.virtual_process_count);
    find(library, "parsec_context_query", api.query_context);
    find(library, "parsec_task_profile_info", api.plain_writer);
    find(library, "__parsec_generic_startup", api.startup_class);
    find_mpi(library.object);
    return major == 4 && find(library, "parsec_task_snprintf", api.print_task);
}

}  // namespace

void warn_once(std::atomic<bool>& warned, const char* text) {
    if (!warned.load(std::memory_order_relaxed) && !warned.exchange(true)) taskscope_warn(text);
}

}  // namespace parsec

bool is_runtime(const ElfObject& object) { return object.defines("parsec_init") && object.defines("parsec_fini"); }

bool understands(Library& library) {
    if (!is_only_copy(library)) return false;
    if (parsec::is_known_version(library)) return true;
    char text[200];
    static_cast<void>(std::snprintf(text, sizeof text,
                                    "the program's PaRSEC (%s) is not version 4, so its tasks were not recorded; "
                                    "taskscope reads the .prof files that PaRSEC writes itself",
                                    parsec::g_parsec.version));
    taskscope_warn(text);
    return false;
}

}  // namespace taskscope::adapters
