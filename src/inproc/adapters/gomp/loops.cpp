// Loops inside a region. libgomp hears of all but the static ones, which are known only by the barrier that ends them.
#include "inproc/adapters/gomp/loops.hpp"

#include "inproc/adapters/gomp/doacross.hpp"

namespace taskscope::adapters::gomp {
namespace {

// As a schedule.
constexpr taskscope_schedule kAtRunTime = TASKSCOPE_SCHEDULE_UNKNOWN;

// omp_sched_t, and the argument of GOMP_loop_start, have our numbers below their flag for `monotonic`.
taskscope_schedule schedule_of(std::uint64_t number) {
    const auto kind = static_cast<unsigned>(number & 0xFF);
    return kind <= TASKSCOPE_SCHEDULE_AUTO ? static_cast<taskscope_schedule>(kind) : TASKSCOPE_SCHEDULE_UNKNOWN;
}

void begin_loop(const Call& call, Schedule schedule, std::uint64_t iterations) {
    if (schedule.kind == kAtRunTime) schedule = schedule_at_run_time(call.library());
    taskscope_loop_schedule(schedule.kind, schedule.chunk, nullptr);
    taskscope_loop_begin(taskscope_intern_code(nullptr, nullptr, call.return_address), iterations);
}

std::uint64_t count_steps(bool up, std::uint64_t start, std::uint64_t end, std::uint64_t step) {
    const std::uint64_t stride = up ? step : -step;
    return stride == 0 ? TASKSCOPE_UNKNOWN_ITERATIONS : ((up ? end - start : start - end) - 1) / stride + 1;
}

// A loop over `unsigned long long` has its direction before the same arguments.
template <bool Unsigned>
std::uint64_t iterations_of(const Call& call) {
    if (!Unsigned) return count_iterations(call.argument<long>(0), call.argument<long>(1), call.argument<long>(2));
    const bool up = call.argument<bool>(0);
    const bool empty = up ? call.word(1) >= call.word(2) : call.word(1) <= call.word(2);
    return empty ? 0 : count_steps(up, call.word(1), call.word(2), call.word(3));
}

template <taskscope_schedule Kind, bool Unsigned>
void on_loop_start(Call& call) {
    begin_loop(call, {Kind, call.word(Unsigned ? 4 : 3)}, iterations_of<Unsigned>(call));
}

// With no place for the first chunk, the loop is static and inline, and the bounds are not its own.
template <bool Unsigned>
void on_general_loop_start(Call& call) {
    constexpr unsigned kSchedule = Unsigned ? 4 : 3;
    const taskscope_schedule kind = schedule_of(call.word(kSchedule));
    // Here the number of `auto` stands for a nonmonotonic schedule(runtime).
    begin_loop(call, {kind == TASKSCOPE_SCHEDULE_AUTO ? kAtRunTime : kind, call.word(kSchedule + 1)},
               call.word(kSchedule + 2) != 0 ? iterations_of<Unsigned>(call) : TASKSCOPE_UNKNOWN_ITERATIONS);
}

template <taskscope_schedule Kind>
void on_doacross_start(Call& call, unsigned /*dimensions*/, const std::uint64_t* counts, std::uint64_t chunk) {
    begin_loop(call, {Kind, chunk}, counts[0]);
    t_doacross.begin_loop(call.return_address);
}

void on_request(Call& call) {
    if (taskscope_loop_request_begin() != 0) call.then([] { taskscope_loop_request_end(); });
}

void on_loop_end_nowait(Call& /*call*/) {
    t_doacross.end_loop();
    taskscope_loop_end();
}

void on_loop_end(Call& call) {
    on_loop_end_nowait(call);
    on_barrier(call);
}

void on_plain_barrier(Call& call) {
    const void* site = call.return_address;
    if (t_member.leads && (t_member.alone_from == nullptr || has_work_between(t_member.alone_from, site)))
        taskscope_loop_passed(is_tail_call_of_member(site) ? 0 : taskscope_intern_code(nullptr, nullptr, site));
    on_barrier(call);
}

// OMPT tells of libomp's loops, but neither of their schedules nor of their requests.
template <typename Index, unsigned ChunkArgument>
void on_llvm_loop_start(Call& call, const void* /*place*/, int /*thread*/, unsigned kind) {
    constexpr unsigned kOrdered = 32;
    kind &= 0xFFFF;
    if (kind >= 65 && kind <= 70) kind -= kOrdered;
    const auto chunk = static_cast<std::uint64_t>(call.argument<Index>(ChunkArgument));
    Schedule schedule;
    switch (kind) {
        case 33:
        case 45: schedule = {TASKSCOPE_SCHEDULE_STATIC, chunk}; break;
        case 34: schedule = {TASKSCOPE_SCHEDULE_STATIC}; break;
        case 35: schedule = {TASKSCOPE_SCHEDULE_DYNAMIC, chunk}; break;
        case 36: schedule = {TASKSCOPE_SCHEDULE_GUIDED, chunk}; break;
        case 37: schedule = schedule_at_run_time(call.library()); break;
        case 38: schedule = {TASKSCOPE_SCHEDULE_AUTO}; break;
        default: break;
    }
    // libomp 14 loses thread 0's site when another thread leaves a `critical` just then.
    taskscope_loop_schedule(schedule.kind, schedule.chunk, call.return_address);
}

}  // namespace

Schedule schedule_at_run_time(const Library& runtime) {
    void (*get_schedule)(unsigned* kind, int* chunk) = nullptr;
    unsigned kind = 0;
    int chunk = 0;
    if (find(runtime, "omp_get_schedule", get_schedule)) get_schedule(&kind, &chunk);
    const bool has_chunk = chunk > 0 && schedule_of(kind) != TASKSCOPE_SCHEDULE_AUTO;
    return {schedule_of(kind), has_chunk ? static_cast<std::uint64_t>(chunk) : 0};
}

std::uint64_t count_iterations(long start, long end, long step) {
    if (step > 0 ? start >= end : start <= end) return 0;
    return count_steps(step > 0, static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(end),
                       static_cast<std::uint64_t>(step));
}

void on_barrier(Call& call) {
    t_member.alone_from = nullptr;
    taskscope_loops_flush();
    on_wait<TASKSCOPE_WAIT_BARRIER>(call);
}

WRAP(GOMP_loop_static_start, on_loop_start<TASKSCOPE_SCHEDULE_STATIC, false>)
WRAP(GOMP_loop_static_next, on_request)
WRAP(GOMP_loop_dynamic_start, on_loop_start<TASKSCOPE_SCHEDULE_DYNAMIC, false>)
WRAP(GOMP_loop_dynamic_next, on_request)
WRAP(GOMP_loop_guided_start, on_loop_start<TASKSCOPE_SCHEDULE_GUIDED, false>)
WRAP(GOMP_loop_guided_next, on_request)
WRAP(GOMP_loop_nonmonotonic_dynamic_start, on_loop_start<TASKSCOPE_SCHEDULE_DYNAMIC, false>)
WRAP(GOMP_loop_nonmonotonic_dynamic_next, on_request)
WRAP(GOMP_loop_nonmonotonic_guided_start, on_loop_start<TASKSCOPE_SCHEDULE_GUIDED, false>)
WRAP(GOMP_loop_nonmonotonic_guided_next, on_request)
WRAP(GOMP_loop_runtime_start, on_loop_start<kAtRunTime, false>)
WRAP(GOMP_loop_runtime_next, on_request)
WRAP(GOMP_loop_nonmonotonic_runtime_start, on_loop_start<kAtRunTime, false>)
WRAP(GOMP_loop_nonmonotonic_runtime_next, on_request)
WRAP(GOMP_loop_maybe_nonmonotonic_runtime_start, on_loop_start<kAtRunTime, false>)
WRAP(GOMP_loop_maybe_nonmonotonic_runtime_next, on_request)
WRAP(GOMP_loop_ordered_static_start, on_loop_start<TASKSCOPE_SCHEDULE_STATIC, false>)
WRAP(GOMP_loop_doacross_static_start, on_doacross_start<TASKSCOPE_SCHEDULE_STATIC>)
WRAP(GOMP_loop_ordered_dynamic_start, on_loop_start<TASKSCOPE_SCHEDULE_DYNAMIC, false>)
WRAP(GOMP_loop_doacross_dynamic_start, on_doacross_start<TASKSCOPE_SCHEDULE_DYNAMIC>)
WRAP(GOMP_loop_ordered_guided_start, on_loop_start<TASKSCOPE_SCHEDULE_GUIDED, false>)
WRAP(GOMP_loop_doacross_guided_start, on_doacross_start<TASKSCOPE_SCHEDULE_GUIDED>)
WRAP(GOMP_loop_ordered_runtime_start, on_loop_start<kAtRunTime, false>)
WRAP(GOMP_loop_doacross_runtime_start, on_doacross_start<kAtRunTime>)
WRAP(GOMP_loop_start, on_general_loop_start<false>)
WRAP(GOMP_loop_ordered_start, on_general_loop_start<false>)
WRAP(GOMP_loop_ull_static_start, on_loop_start<TASKSCOPE_SCHEDULE_STATIC, true>)
WRAP(GOMP_loop_ull_static_next, on_request)
WRAP(GOMP_loop_ull_dynamic_start, on_loop_start<TASKSCOPE_SCHEDULE_DYNAMIC, true>)
WRAP(GOMP_loop_ull_dynamic_next, on_request)
WRAP(GOMP_loop_ull_guided_start, on_loop_start<TASKSCOPE_SCHEDULE_GUIDED, true>)
WRAP(GOMP_loop_ull_guided_next, on_request)
WRAP(GOMP_loop_ull_nonmonotonic_dynamic_start, on_loop_start<TASKSCOPE_SCHEDULE_DYNAMIC, true>)
WRAP(GOMP_loop_ull_nonmonotonic_dynamic_next, on_request)
WRAP(GOMP_loop_ull_nonmonotonic_guided_start, on_loop_start<TASKSCOPE_SCHEDULE_GUIDED, true>)
WRAP(GOMP_loop_ull_nonmonotonic_guided_next, on_request)
WRAP(GOMP_loop_ull_runtime_start, on_loop_start<kAtRunTime, true>)
WRAP(GOMP_loop_ull_runtime_next, on_request)
WRAP(GOMP_loop_ull_nonmonotonic_runtime_start, on_loop_start<kAtRunTime, true>)
WRAP(GOMP_loop_ull_nonmonotonic_runtime_next, on_request)
WRAP(GOMP_loop_ull_maybe_nonmonotonic_runtime_start, on_loop_start<kAtRunTime, true>)
WRAP(GOMP_loop_ull_maybe_nonmonotonic_runtime_next, on_request)
WRAP(GOMP_loop_ull_ordered_static_start, on_loop_start<TASKSCOPE_SCHEDULE_STATIC, true>)
WRAP(GOMP_loop_ull_doacross_static_start, on_doacross_start<TASKSCOPE_SCHEDULE_STATIC>)
WRAP(GOMP_loop_ull_ordered_dynamic_start, on_loop_start<TASKSCOPE_SCHEDULE_DYNAMIC, true>)
WRAP(GOMP_loop_ull_doacross_dynamic_start, on_doacross_start<TASKSCOPE_SCHEDULE_DYNAMIC>)
WRAP(GOMP_loop_ull_ordered_guided_start, on_loop_start<TASKSCOPE_SCHEDULE_GUIDED, true>)
WRAP(GOMP_loop_ull_doacross_guided_start, on_doacross_start<TASKSCOPE_SCHEDULE_GUIDED>)
WRAP(GOMP_loop_ull_ordered_runtime_start, on_loop_start<kAtRunTime, true>)
WRAP(GOMP_loop_ull_doacross_runtime_start, on_doacross_start<kAtRunTime>)
WRAP(GOMP_loop_ull_start, on_general_loop_start<true>)
WRAP(GOMP_loop_ull_ordered_start, on_general_loop_start<true>)
WRAP(GOMP_loop_end, on_loop_end)
WRAP(GOMP_loop_end_cancel, on_loop_end)
WRAP(GOMP_loop_end_nowait, on_loop_end_nowait)
WRAP(GOMP_barrier, on_plain_barrier)
WRAP(GOMP_barrier_cancel, on_plain_barrier)

WRAP_WITH_DETAIL(__kmpc_for_static_init_4, kInAnyObject, on_llvm_loop_start<std::uint32_t, 8>)
WRAP_WITH_DETAIL(__kmpc_dispatch_init_4, kInAnyObject, on_llvm_loop_start<std::uint32_t, 6>)
WRAP_WITH_DETAIL(__kmpc_dispatch_next_4, kInAnyObject, on_request)
WRAP_WITH_DETAIL(__kmpc_for_static_init_4u, kInAnyObject, on_llvm_loop_start<std::uint32_t, 8>)
WRAP_WITH_DETAIL(__kmpc_dispatch_init_4u, kInAnyObject, on_llvm_loop_start<std::uint32_t, 6>)
WRAP_WITH_DETAIL(__kmpc_dispatch_next_4u, kInAnyObject, on_request)
WRAP_WITH_DETAIL(__kmpc_for_static_init_8, kInAnyObject, on_llvm_loop_start<std::uint64_t, 8>)
WRAP_WITH_DETAIL(__kmpc_dispatch_init_8, kInAnyObject, on_llvm_loop_start<std::uint64_t, 6>)
WRAP_WITH_DETAIL(__kmpc_dispatch_next_8, kInAnyObject, on_request)
WRAP_WITH_DETAIL(__kmpc_for_static_init_8u, kInAnyObject, on_llvm_loop_start<std::uint64_t, 8>)
WRAP_WITH_DETAIL(__kmpc_dispatch_init_8u, kInAnyObject, on_llvm_loop_start<std::uint64_t, 6>)
WRAP_WITH_DETAIL(__kmpc_dispatch_next_8u, kInAnyObject, on_request)

}  // namespace taskscope::adapters::gomp
