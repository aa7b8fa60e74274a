#include "adapters/parsec/library.hpp"

#include <dlfcn.h>
#include <sys/uio.h>
#include <taskscope/runtime.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "adapters/common/next_symbol.hpp"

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

bool is_known_version(void* library) {
    Library& api = g_parsec;
    int major = 0;
    int minor = 0;
    int release = 0;
    if (const auto get = reinterpret_cast<int (*)(int*, int*, int*)>(dlsym(library, "parsec_version")))
        get(&major, &minor, &release);
    static_cast<void>(std::snprintf(api.version, sizeof api.version, "%d.%d.%d", major, minor, release));
    api.print_task = reinterpret_cast<decltype(api.print_task)>(dlsym(library, "parsec_task_snprintf"));
    for (const char* name : {"vpmap_get_nb_vp", "parsec_vpmap_get_nb_vp"}) {
        if (void* function = dlsym(library, name)) api.virtual_process_count = reinterpret_cast<int (*)()>(function);
    }
    return major == 4 && api.print_task != nullptr;
}

}  // namespace

bool read_safely(const void* address, void* copy, std::size_t size) {
    const int saved_errno = errno;
    const iovec to{copy, size};
    const iovec from{const_cast<void*>(address), size};
    const bool whole = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == static_cast<ssize_t>(size);
    errno = saved_errno;
    return whole;
}

Task* next_in_ring(Task* task) {
    static std::atomic<std::size_t> known_link;
    std::size_t link = known_link.load(std::memory_order_relaxed);
    if (link == 0 && (link = find_link(task)) != 0) known_link = link;
    return link != 0 ? reinterpret_cast<Task**>(task)[link] : nullptr;
}

}  // namespace parsec

// The first PaRSEC call of a process comes from one thread, and settles the answer.
bool understands_library(void* library) {
    static std::atomic<void*> judged;
    static std::atomic<bool> understood;
    void* first = nullptr;
    if (judged.compare_exchange_strong(first, library)) {
        understood = parsec::is_known_version(library);
        char text[200];
        static_cast<void>(std::snprintf(text, sizeof text,
                                        "the program's PaRSEC (%s) is not version 4, so its tasks were not recorded; "
                                        "taskscope reads the .prof files that PaRSEC writes itself",
                                        parsec::g_parsec.version));
        if (!understood) taskscope_warn(text);
    }
    return understood && judged == library;
}

}  // namespace taskscope::adapters
