#include "inproc/adapters/parsec/library.hpp"

#include <taskscope/runtime.h>
#include <atomic>
#include <cstdio>

#include "inproc/adapters/common/hooks.hpp"

namespace taskscope::adapters {
namespace parsec {

Library g_parsec;

namespace {

// A list item starts with an object header of two words, or of five in a build for paranoid debugging.
std::size_t find_link(Task* task) {
    auto* const words = reinterpret_cast<Task**>(task);
    for (const std::size_t next : {2U, 5U}) {
        if (words[next] == task && words[next + 1] == task) return next;
        Task* back = nullptr;
        if (read_safely(reinterpret_cast<Task**>(words[next]) + next + 1, &back, sizeof(void*)) && back == task)
            return next;
    }
    return 0;
}

bool is_known_version(const binding::Library& library) {
    Library& api = g_parsec;
    int major = 0;
    int minor = 0;
    int release = 0;
    if (int (*get)(int*, int*, int*) = nullptr; find(library, "parsec_version", get)) get(&major, &minor, &release);
    static_cast<void>(std::snprintf(api.version, sizeof api.version, "%d.%d.%d", major, minor, release));
    if (!find(library, "parsec_vpmap_get_nb_vp", api.virtual_process_count))
        find(library, "vpmap_get_nb_vp", api.virtual_process_count);
    return major == 4 && find(library, "parsec_task_snprintf", api.print_task);
}

}  // namespace

Task* next_in_ring(Task* task) {
    static std::atomic<std::size_t> known_link;
    std::size_t link = known_link.load(std::memory_order_relaxed);
    if (link == 0 && (link = find_link(task)) != 0) known_link = link;
    return link != 0 ? reinterpret_cast<Task**>(task)[link] : nullptr;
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
