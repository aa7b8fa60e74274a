// Barriers, taskwait, taskgroup, and the constructs that one thread executes alone.
#include "adapters/gomp/depend.hpp"
#include "adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {
namespace {

class ScopedWait {
public:
    ScopedWait(bool observed, taskscope_wait kind) : observed_(observed) {
        if (observed_) taskscope_wait_begin(kind);
    }
    ~ScopedWait() {
        if (observed_) taskscope_wait_end();
    }
    ScopedWait(const ScopedWait&) = delete;
    ScopedWait& operator=(const ScopedWait&) = delete;

private:
    bool observed_;
};

}  // namespace

// Declares `real`, with the type of the enclosing function, and `observed`.
#define RESOLVE(name)                                                                          \
    static NextSymbol symbol(#name);                                                           \
    const auto [function, observed] = resolve_in_context(symbol, __builtin_return_address(0)); \
    const auto real = reinterpret_cast<decltype(&(name))>(function)

#define WAIT(Result, name, kind)               \
    TASKSCOPE_API Result name() {              \
        RESOLVE(name);                         \
        const ScopedWait wait(observed, kind); \
        return real();                         \
    }

extern "C" {

WAIT(void, GOMP_barrier, TASKSCOPE_WAIT_BARRIER)
WAIT(bool, GOMP_barrier_cancel, TASKSCOPE_WAIT_BARRIER)
WAIT(void, GOMP_loop_end, TASKSCOPE_WAIT_BARRIER)
WAIT(bool, GOMP_loop_end_cancel, TASKSCOPE_WAIT_BARRIER)
WAIT(void, GOMP_sections_end, TASKSCOPE_WAIT_BARRIER)
WAIT(bool, GOMP_sections_end_cancel, TASKSCOPE_WAIT_BARRIER)
WAIT(void, GOMP_taskwait, TASKSCOPE_WAIT_CHILDREN)
WAIT(void, GOMP_taskgroup_end, TASKSCOPE_WAIT_GROUP)

TASKSCOPE_API void GOMP_taskgroup_start() {
    RESOLVE(GOMP_taskgroup_start);
    if (observed) taskscope_group_begin();
    real();
}

TASKSCOPE_API void GOMP_taskwait_depend(void** depend) {
    RESOLVE(GOMP_taskwait_depend);
    if (!observed) return real(depend);
    const taskscope_task probe = taskscope_task_submit(0, TASKSCOPE_TASK_PROBE | TASKSCOPE_SUBMIT_SIBLING_DATA);
    record_depend_clauses(depend);
    const ScopedWait wait(true, TASKSCOPE_WAIT_TASKS);
    taskscope_wait_for_task(probe);
    real(depend);
}

TASKSCOPE_API void GOMP_workshare_task_reduction_unregister(bool cancelled) {
    RESOLVE(GOMP_workshare_task_reduction_unregister);
    const ScopedWait wait(observed && !cancelled, TASKSCOPE_WAIT_BARRIER);
    real(cancelled);
}

TASKSCOPE_API bool GOMP_single_start() {
    RESOLVE(GOMP_single_start);
    const bool chosen = real();
    if (observed && chosen) taskscope_task_alone();
    return chosen;
}

// With copyprivate, the others meet a barrier in here, and the chosen thread meets it in GOMP_single_copy_end.
TASKSCOPE_API void* GOMP_single_copy_start() {
    RESOLVE(GOMP_single_copy_start);
    if (!observed) return real();
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    void* copied = real();
    if (copied != nullptr) {
        const ScopedWait met(true, TASKSCOPE_WAIT_BARRIER);
    }
    taskscope_wait_end();
    if (copied == nullptr) taskscope_task_alone();
    return copied;
}

TASKSCOPE_API void GOMP_single_copy_end(void* data) {
    RESOLVE(GOMP_single_copy_end);
    const ScopedWait wait(observed, TASKSCOPE_WAIT_BARRIER);
    real(data);
}

TASKSCOPE_API unsigned GOMP_sections_start(unsigned count) {
    RESOLVE(GOMP_sections_start);
    if (observed) taskscope_task_alone();
    return real(count);
}

}  // extern "C"
}  // namespace taskscope::adapters::gomp
