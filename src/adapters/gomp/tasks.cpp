// Explicit tasks, taskloops and detach events.
#include "adapters/common/address_map.hpp"
#include "adapters/common/openmp_worker.hpp"
#include "adapters/gomp/depend.hpp"
#include "adapters/gomp/task_block.hpp"

namespace taskscope::adapters::gomp {
namespace {

constexpr unsigned kFinal = 1U << 1;
constexpr unsigned kDepend = 1U << 3;
constexpr unsigned kPriority = 1U << 4;
constexpr unsigned kLoopIf = 1U << 10;
constexpr unsigned kNoGroup = 1U << 11;
constexpr unsigned kReduction = 1U << 12;
constexpr unsigned kDetach = 1U << 13;

// An event handle is the address of libgomp's task, which is longer than 128 bytes.
AddressMap<taskscope_task, 7> g_task_of_event;

void run_body(TaskHeader& header) {
    const ThreadState outer = t_state;
    t_state = {header.body, header.final};
    header.body(header.arguments());
    taskscope_task_end();
    t_state = outer;
}

void run_task(void* block) {
    auto& header = *static_cast<TaskHeader*>(block);
    if (!t_is_openmp_worker) ensure_worker(header.body);
    if (header.detached) {
        *static_cast<void**>(header.arguments()) = header.mirror[0];
        g_task_of_event[header.mirror[0]] = header.task;
    }
    taskscope_task_begin(header.task);
    run_body(header);
}

void run_loop_chunk(void* block) {
    auto& header = *static_cast<TaskHeader*>(block);
    if (!t_is_openmp_worker) ensure_worker(header.body);
    std::memcpy(header.arguments(), header.mirror, 2 * sizeof(void*));
    taskscope_part_begin(header.task);
    run_body(header);
}

template <typename Index>
void run_taskloop(NextSymbol& symbol, const void* site, Body body, void* data, Copy copy, long size, long alignment,
                  unsigned flags, unsigned long tasks, int priority, Index start, Index end, Index step) {
    const auto [function, observed] = symbol.resolve(address_of(body));
    const auto real =
        reinterpret_cast<void (*)(Body, void*, Copy, long, long, unsigned, unsigned long, int, Index, Index, Index)>(
            function);
    if (!observed) return real(body, data, copy, size, alignment, flags, tasks, priority, start, end, step);
    TaskBlock block(data, copy, size, alignment);
    if (!block.allocated()) return real(body, data, copy, size, alignment, flags, tasks, priority, start, end, step);

    const bool grouped = (flags & kNoGroup) == 0;
    std::uint32_t kind = TASKSCOPE_TASK_BATCH | TASKSCOPE_SUBMIT_ENTERS_RUNTIME;
    if ((flags & kLoopIf) == 0 || t_state.in_final) kind |= TASKSCOPE_SUBMIT_UNDEFERRED;
    if (grouped) taskscope_group_begin();
    const taskscope_task batch = taskscope_task_submit(taskscope_intern_code(nullptr, address_of(body), site), kind);
    if (priority != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, priority);
    TaskHeader* header = block.fill(body, batch, false, (flags & kFinal) != 0 || t_state.in_final);
    if ((flags & kReduction) != 0) header->mirror[2] = static_cast<void**>(data)[2];
    // libgomp opens and closes the loop's taskgroup by internal calls.
    if (grouped) taskscope_wait_begin(TASKSCOPE_WAIT_GROUP);
    real(run_loop_chunk, header, block.copy_function(), block.size(), block.alignment(), flags, tasks, priority, start,
         end, step);
    if (grouped) taskscope_wait_end();
    taskscope_runtime_leave();
}

void fulfil(NextSymbol& symbol, const void* return_address, void* event) {
    const auto [function, observed] = resolve_in_context(symbol, return_address);
    if (observed) taskscope_task_release(g_task_of_event[event]);
    reinterpret_cast<void (*)(void*)>(function)(event);
}

}  // namespace

extern "C" {

// Older compilers pass fewer arguments; `flags` says which of the last three exist.
TASKSCOPE_API void GOMP_task(Body body, void* data, Copy copy, long size, long alignment, bool deferrable,
                             unsigned flags, void** depend, int priority, void* event) {
    static NextSymbol symbol(__func__);
    const auto [function, observed] = symbol.resolve(address_of(body));
    const auto real = reinterpret_cast<decltype(&GOMP_task)>(function);
    if (!observed) return real(body, data, copy, size, alignment, deferrable, flags, depend, priority, event);
    TaskBlock block(data, copy, size, alignment);
    if (!block.allocated()) return real(body, data, copy, size, alignment, deferrable, flags, depend, priority, event);

    const bool detached = (flags & kDetach) != 0;
    std::uint32_t kind = TASKSCOPE_TASK_EXPLICIT | TASKSCOPE_SUBMIT_ENTERS_RUNTIME | TASKSCOPE_SUBMIT_SIBLING_DATA;
    if (!deferrable || t_state.in_final) kind |= TASKSCOPE_SUBMIT_UNDEFERRED;
    if (detached) kind |= TASKSCOPE_SUBMIT_DETACHED;
    const taskscope_name kernel = taskscope_intern_code(nullptr, address_of(body), __builtin_return_address(0));
    const taskscope_task task = taskscope_task_submit(kernel, kind);
    if ((flags & kDepend) != 0) record_depend_clauses(depend);
    if ((flags & kPriority) != 0 && priority != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, priority);
    TaskHeader* header = block.fill(body, task, detached && data != nullptr, (flags & kFinal) != 0 || t_state.in_final);
    real(run_task, header, block.copy_function(), block.size(), block.alignment(), deferrable, flags, depend, priority,
         event);
    if (detached) g_task_of_event[header->mirror[0]] = task;
    taskscope_runtime_leave();
}

TASKSCOPE_API void GOMP_taskloop(Body body, void* data, Copy copy, long size, long alignment, unsigned flags,
                                 unsigned long tasks, int priority, long start, long end, long step) {
    static NextSymbol symbol(__func__);
    run_taskloop(symbol, __builtin_return_address(0), body, data, copy, size, alignment, flags, tasks, priority, start,
                 end, step);
}

TASKSCOPE_API void GOMP_taskloop_ull(Body body, void* data, Copy copy, long size, long alignment, unsigned flags,
                                     unsigned long tasks, int priority, unsigned long long start,
                                     unsigned long long end, unsigned long long step) {
    static NextSymbol symbol(__func__);
    run_taskloop(symbol, __builtin_return_address(0), body, data, copy, size, alignment, flags, tasks, priority, start,
                 end, step);
}

TASKSCOPE_API void omp_fulfill_event(void* event) {
    static NextSymbol symbol(__func__);
    fulfil(symbol, __builtin_return_address(0), event);
}

TASKSCOPE_API void omp_fulfill_event_(void* event) {
    static NextSymbol symbol(__func__);
    fulfil(symbol, __builtin_return_address(0), event);
}

}  // extern "C"
}  // namespace taskscope::adapters::gomp
