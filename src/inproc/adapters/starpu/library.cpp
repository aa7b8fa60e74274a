#include "inproc/adapters/starpu/library.hpp"

#include <taskscope/runtime.h>
#include <cstdio>
#include <cstring>

#include "inproc/adapters/common/hooks.hpp"

namespace taskscope::adapters {
namespace starpu {

Library g_starpu;

namespace {

// The structures change size with StarPU's configuration, and their initialisers clear exactly one of them.
template <typename Structure>
bool has_our_size(const binding::Library& library, const char* initialiser_name) {
    void (*initialise)(Structure*) = nullptr;
    if (!find(library, initialiser_name, initialise)) return false;
    constexpr unsigned char kPoison = 0xA5;
    alignas(Structure) static unsigned char probe[std::size_t{64} << 10];
    std::memset(probe, kPoison, sizeof probe);
    initialise(reinterpret_cast<Structure*>(probe));
    return probe[sizeof(Structure) - 1] != kPoison && probe[sizeof(Structure)] == kPoison;
}

bool matches_our_headers(const binding::Library& library) {
    decltype(&starpu_get_version) get_version = nullptr;
    int major = 0;
    int minor = 0;
    int release = 0;
    if (find(library, "starpu_get_version", get_version)) get_version(&major, &minor, &release);
    Library& api = g_starpu;
    static_cast<void>(std::snprintf(api.version, sizeof api.version, "%d.%d.%d", major, minor, release));
    return major == STARPU_MAJOR_VERSION && minor == STARPU_MINOR_VERSION &&
           has_our_size<starpu_task>(library, "starpu_task_init") &&
           has_our_size<starpu_codelet>(library, "starpu_codelet_init") &&
           find(library, "starpu_worker_get_id", api.worker_id) &&
           find(library, "starpu_worker_get_name", api.worker_name) &&
           find(library, "starpu_worker_get_type", api.worker_type) &&
           find(library, "starpu_worker_get_memory_node", api.worker_memory_node) &&
           find(library, "starpu_memory_nodes_get_count", api.memory_node_count) &&
           find(library, "starpu_memory_node_get_name", api.memory_node_name) &&
           find(library, "starpu_sched_ctx_get_sched_policy", api.scheduling_policy) &&
           find(library, "starpu_worker_get_devid", api.worker_device) &&
           find(library, "starpu_task_get_implementation", api.implementation_of) &&
           find(library, "starpu_task_get_current", api.current_task) &&
#if STARPU_MINOR_VERSION >= 4
           find(library, "starpu_combined_worker_get_rank", api.rank_in_task) &&
           find(library, "starpu_sched_get_predefined_policies", api.predefined_policies) &&
           find(library, "starpu_data_get_interface_ops", api.data_interface) &&
           find(library, "starpu_data_get_nb_children", api.child_count) &&
           find(library, "starpu_data_get_child", api.child) &&
           find(library, "_starpu_sched_ctx_get_current_context", api.current_context) &&
#endif
           find(library, "starpu_data_get_size", api.data_size) &&
           find(library, "starpu_data_get_sequential_consistency_flag", api.data_is_ordered);
}

void warn_of_mismatch() {
    char text[400];
    static_cast<void>(
        std::snprintf(text, sizeof text,
                      "the program's StarPU (%s) does not match the one that taskscope's adapter was built for "
                      "(%d.%d.%d), in version or configuration, so its tasks were not recorded. For a StarPU 1.3 or "
                      "1.4, build the right adapter with `taskscope-starpu-adapter PREFIX`",
                      g_starpu.version, STARPU_MAJOR_VERSION, STARPU_MINOR_VERSION, STARPU_RELEASE_VERSION));
    taskscope_warn(text);
}

}  // namespace
}  // namespace starpu

bool is_runtime(const ElfObject& object) { return object.defines("starpu_get_version"); }

bool understands(Library& library) {
    if (!is_only_copy(library)) return false;
    if (starpu::matches_our_headers(library)) return true;
    starpu::warn_of_mismatch();
    return false;
}

}  // namespace taskscope::adapters
