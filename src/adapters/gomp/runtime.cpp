// Recognises libgomp, and describes it and its threads.
#include <dlfcn.h>

#include "adapters/common/openmp_worker.hpp"
#include "adapters/gomp/gomp.hpp"

namespace taskscope::adapters {

// LLVM's runtime exports the GOMP_* names too; the OMPT adapter observes that one.
bool understands_library(void* library) { return dlsym(library, "__kmpc_fork_call") == nullptr; }

namespace gomp {
namespace {

int query(NextSymbol& symbol, Body body) {
    return reinterpret_cast<int (*)()>(symbol.resolve(address_of(body)).function)();
}

void describe_once(Body body) {
    static std::atomic<bool> described;
    if (described.exchange(true)) return;
    constexpr std::uint32_t kReadyTasksPerThread = 64;
    static NextSymbol max_priority("omp_get_max_task_priority");
    std::uint32_t flags = TASKSCOPE_RUNTIME_CHILDREN_ONLY;
    if (query(max_priority, body) > 0) flags |= TASKSCOPE_RUNTIME_PRIORITIES;
    const taskscope_runtime_info info{sizeof info, TASKSCOPE_POLICY_FIFO, flags, kReadyTasksPerThread, "OpenMP", "",
                                      "libgomp"};
    taskscope_runtime_describe(&info);
}

}  // namespace

void ensure_worker(Body body) {
    if (t_is_openmp_worker) return;
    static NextSymbol thread_number("omp_get_thread_num");
    describe_once(body);
    become_openmp_worker(static_cast<std::uint32_t>(query(thread_number, body)));
}

}  // namespace gomp
}  // namespace taskscope::adapters
