// Recognises libgomp, and describes it and its threads.
#include "inproc/adapters/gomp/gomp.hpp"

namespace taskscope::adapters {

// LLVM's runtime exports the GOMP_* names too; the OMPT adapter observes that one. So do other profilers' wrappers.
bool is_runtime(const ElfObject& object) {
    return object.defines("omp_get_thread_num") && !object.defines("__kmpc_fork_call");
}

bool understands(Library& /*library*/) { return true; }

namespace gomp {
namespace {

int query(const Library& runtime, const char* name) {
    int (*function)() = nullptr;
    return find(runtime, name, function) ? function() : 0;
}

void describe_once(const Library& runtime) {
    static std::atomic<bool> described;
    if (described.exchange(true)) return;
    constexpr std::uint32_t kReadyTasksPerThread = 64;
    std::uint32_t flags = TASKSCOPE_RUNTIME_CHILDREN_ONLY;
    if (query(runtime, "omp_get_max_task_priority") > 0) flags |= TASKSCOPE_RUNTIME_PRIORITIES;
    const taskscope_runtime_info info{sizeof info, TASKSCOPE_POLICY_FIFO, flags, kReadyTasksPerThread, "OpenMP", "",
                                      "libgomp"};
    taskscope_runtime_describe(&info);
}

}  // namespace

void become_worker_of(const Library& runtime) {
    describe_once(runtime);
    become_openmp_worker(static_cast<std::uint32_t>(query(runtime, "omp_get_thread_num")));
}

}  // namespace gomp
}  // namespace taskscope::adapters
