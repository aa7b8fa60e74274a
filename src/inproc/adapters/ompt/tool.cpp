// The OMPT tool, for programs on LLVM's libomp. Every ompt_data_t holds the taskscope id of its task or team.
#include <omp-tools.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <cstring>
#include <span>
#include <utility>

#include "inproc/adapters/common/callers.hpp"
#include "inproc/adapters/common/openmp_worker.hpp"
#include "inproc/adapters/ompt/locks.hpp"
#include "inproc/adapters/ompt/task_code.hpp"
#include "inproc/adapters/ompt/task_stack.hpp"

namespace taskscope::adapters::ompt {
namespace {

// Values that the header of one LLVM release or another lacks.
constexpr int kTaskwaitFlag = 0x10;
constexpr int kTaskwaitComplete = 8;
constexpr int kInoutset = 7;
constexpr int kImplicitParallelBarrier = 9;
constexpr int kStaticLoop = 10;
constexpr int kOtherLoop = 13;

// In place of an id, for the team in which libomp's hidden threads wait for target tasks.
constexpr taskscope_task kHiddenTeam = UINT64_MAX;

// libomp announces `taskwait depend` as a task. For `task if(0) depend` it announces the same, and then the real task
// without its clauses; so they are kept until the next task is created.
struct DependWait {
    DependWait* outer;
    taskscope_task probe;
    const void* site;
    ompt_dependence_t* clauses;
    int clause_count;
};

struct ThreadState {
    TaskStack stack;
    DependWait* open_wait;
    DependWait* finished_wait;
    const ompt_data_t* discarded;
    bool hidden;  // its outermost task, and all that this does, is the runtime's
};

thread_local ThreadState t_state;

void forget_finished_wait() {
    if (t_state.finished_wait == nullptr) return;
    std::free(t_state.finished_wait->clauses);
    std::free(t_state.finished_wait);
    t_state.finished_wait = nullptr;
}

void record_clauses(std::span<const ompt_dependence_t> clauses) {
    for (const ompt_dependence_t& clause : clauses) {
        taskscope_access mode = TASKSCOPE_ACCESS_WRITE;
        if (clause.dependence_type == ompt_dependence_type_source ||
            clause.dependence_type == ompt_dependence_type_sink)
            continue;
        if (clause.dependence_type == ompt_dependence_type_in) mode = TASKSCOPE_ACCESS_READ;
        if (clause.dependence_type == ompt_dependence_type_mutexinoutset) mode = TASKSCOPE_ACCESS_COMMUTE;
        if (static_cast<int>(clause.dependence_type) == kInoutset) mode = TASKSCOPE_ACCESS_INOUTSET;
        // Only later releases give omp_all_memory a type, but all give it one of these two addresses.
        if (mode != TASKSCOPE_ACCESS_READ && (clause.variable.value == 0 || clause.variable.value == UINT64_MAX))
            mode = TASKSCOPE_ACCESS_EVERYTHING;
        taskscope_task_access(clause.variable.value, mode);
    }
}

// The compiler emits the two calls of one `if(0)` task back to back; between two directives it also allocates a task.
bool same_directive(const void* wait_site, const void* task_site) {
    constexpr std::uintptr_t kMaxBytesBetweenCalls = 40;
    return reinterpret_cast<std::uintptr_t>(task_site) - reinterpret_cast<std::uintptr_t>(wait_site) <
           kMaxBytesBetweenCalls;
}

// A team of one flags every task undeferred, whatever the program asked for.
bool undeferred_by_the_program(int flags) {
    if ((flags & ompt_task_undeferred) == 0) return false;
    if (t_state.stack.team_size() > 1) return true;
    static std::atomic<bool> warned;
    if (!warned.load(std::memory_order_relaxed) && !warned.exchange(true)) {
        taskscope_warn(
            "in a team of one thread libomp does not tell if(0) and final tasks from others; all count as deferrable");
    }
    return false;
}

void begin_depend_wait(ompt_data_t* task, const void* site) {
    task->value = taskscope_task_submit(0, TASKSCOPE_TASK_PROBE | TASKSCOPE_SUBMIT_SIBLING_DATA);
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    taskscope_wait_for_task(task->value);
    if (auto* wait = static_cast<DependWait*>(std::malloc(sizeof(DependWait)))) {
        *wait = {t_state.open_wait, task->value, site, nullptr, 0};
        t_state.open_wait = wait;
    }
}

void end_depend_wait(ompt_data_t* task) {
    task->value = 0;  // libomp reuses this one object for every such wait, and asserts that it is clear
    taskscope_wait_end();
    forget_finished_wait();
    t_state.finished_wait = t_state.open_wait;
    if (t_state.open_wait != nullptr) t_state.open_wait = t_state.open_wait->outer;
}

void on_task_create(ompt_data_t* creator, const ompt_frame_t* /*frame*/, ompt_data_t* task, int flags,
                    int /*has_clauses*/, const void* site) {
    t_state.stack.return_to(creator);
    if ((flags & kTaskwaitFlag) != 0) return begin_depend_wait(task, site);
    if (!t_is_openmp_worker) become_openmp_worker(0);
    const void* routine = routine_of(task);
    std::uint32_t kind = inside_runtime(routine) ? TASKSCOPE_TASK_HELPER : TASKSCOPE_TASK_EXPLICIT;
    if (undeferred_by_the_program(flags)) kind |= TASKSCOPE_SUBMIT_UNDEFERRED;
    const taskscope_name kernel = taskscope_intern_code(nullptr, routine, inside_runtime(site) ? nullptr : site);
    task->value = taskscope_task_submit(kernel, kind | TASKSCOPE_SUBMIT_SIBLING_DATA);
    if (const DependWait* wait = t_state.finished_wait) {
        if (same_directive(wait->site, site))
            record_clauses({wait->clauses, static_cast<std::size_t>(wait->clause_count)});
        forget_finished_wait();
    }
}

void on_dependences(ompt_data_t* task, const ompt_dependence_t* clauses, int count) {
    const std::span all(clauses, static_cast<std::size_t>(count));
    record_clauses(all);
    DependWait* wait = t_state.open_wait;
    if (wait == nullptr || wait->probe != task->value || wait->clauses != nullptr || all.empty()) return;
    wait->clauses = static_cast<ompt_dependence_t*>(std::malloc(all.size_bytes()));
    if (wait->clauses == nullptr) return;
    std::memcpy(wait->clauses, clauses, all.size_bytes());
    wait->clause_count = count;
}

void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
    TaskStack& stack = t_state.stack;
    if (static_cast<int>(status) == kTaskwaitComplete) return end_depend_wait(prior);
    if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill)
        return taskscope_task_release(prior->value);
    if (status == ompt_task_switch || status == ompt_task_yield) {
        stack.return_to(prior);
        if (next == nullptr || stack.return_to(next)) return;
        if (!t_is_openmp_worker && t_state.hidden) become_openmp_worker(1);
        stack.push(next);
        return taskscope_task_begin(next->value);
    }
    if (std::exchange(t_state.discarded, nullptr) == prior) return;
    if (stack.return_to(prior)) {
        stack.pop();
    } else {
        // An untied task is reported complete by the last thread to let go of it.
        taskscope_task_begin(prior->value);
    }
    taskscope_task_end();
}

void on_cancel(ompt_data_t* task, int flags, const void* /*site*/) {
    if ((flags & ompt_cancel_discarded_task) == 0) return;
    t_state.discarded = task;
    taskscope_task_cancel(task->value);
}

// Only libomp itself starts a region on a new thread from inside libomp.
bool starts_hidden_team(const void* site) {
    return !t_is_openmp_worker && inside_runtime(site) && syscall(SYS_gettid) != getpid();
}

bool is_of_hidden_team(const ompt_data_t* task) { return task != nullptr && task->value == kHiddenTeam; }

// libomp gives the frame of its own entry point, which lies right below that of the program's function.
CallFrame frame_at(const void* site, const ompt_frame_t* frame) {
    const auto* saved = frame != nullptr ? static_cast<const std::uintptr_t*>(frame->enter_frame.ptr) : nullptr;
    if (saved == nullptr || saved[1] != reinterpret_cast<std::uintptr_t>(site)) return {site, 0, 0};
    return {site, reinterpret_cast<std::uintptr_t>(saved + 2), saved[0]};
}

// libomp starts each team of a league as a parallel region that has no site.
taskscope_name name_of_team(const void* site, int flags) {
    static std::atomic<taskscope_name> last_league;
    if (site == nullptr) return last_league.load();
    const taskscope_name name = taskscope_intern_code(nullptr, nullptr, site);
    if ((flags & ompt_parallel_league) != 0) last_league = name;
    return name;
}

void on_parallel_begin(ompt_data_t* creator, const ompt_frame_t* frame, ompt_data_t* team, unsigned /*threads*/,
                       int flags, const void* site) {
    t_state.stack.return_to(creator);
    if (starts_hidden_team(site)) {
        team->value = kHiddenTeam;
        return;
    }
    if (!t_is_openmp_worker) become_openmp_worker(0);
    const taskscope_name caller = name_of_caller(frame_at(site, frame), nullptr);
    taskscope_loops_flush();
    team->value = taskscope_task_submit(name_of_team(site, flags), TASKSCOPE_TASK_TEAM);
    taskscope_team_caller(team->value, caller);
    taskscope_wait_begin(TASKSCOPE_WAIT_TEAM);
}

void on_parallel_end(ompt_data_t* team, ompt_data_t* /*creator*/, int /*flags*/, const void* /*site*/) {
    if (!is_of_hidden_team(team)) taskscope_wait_end();
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* team, ompt_data_t* task, unsigned threads,
                      unsigned thread_number, int flags) {
    TaskStack& stack = t_state.stack;
    if ((flags & ompt_task_initial) != 0) {
        if (endpoint == ompt_scope_begin) stack.push(task);
    } else if (endpoint == ompt_scope_begin && is_of_hidden_team(team)) {
        t_state.hidden = true;
        task->value = kHiddenTeam;
        stack.push_member(task, threads);
    } else if (endpoint == ompt_scope_begin) {
        if (!t_is_openmp_worker) become_openmp_worker(thread_number);
        task->value = taskscope_part_begin(team->value);
        stack.push_member(task, threads);
    } else if (const auto member = stack.leave_member(); member && *member != kHiddenTeam) {
        taskscope_loops_flush();
        taskscope_task_end();
    }
}

void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* team, ompt_data_t* task,
                    const void* /*site*/) {
    t_state.stack.return_to(task);
    if (is_of_hidden_team(task)) return;
    if (kind == ompt_sync_region_taskgroup) {
        if (endpoint == ompt_scope_begin) taskscope_group_begin();
    } else if (endpoint == ompt_scope_begin) {
        taskscope_loops_flush();
        taskscope_wait_begin(kind == ompt_sync_region_taskwait ? TASKSCOPE_WAIT_CHILDREN : TASKSCOPE_WAIT_BARRIER);
    } else if (team != nullptr && static_cast<int>(kind) != kImplicitParallelBarrier) {
        // A region's last barrier is left open: a worker hears of its end only when the next region wakes it.
        taskscope_wait_end();
    }
}

void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* /*team*/,
                         ompt_data_t* /*task*/, const void* /*site*/) {
    if (kind != ompt_sync_region_taskgroup) return;
    if (endpoint == ompt_scope_begin) return taskscope_wait_begin(TASKSCOPE_WAIT_GROUP);
    taskscope_wait_end();
}

bool is_loop(ompt_work_t kind) {
    const int number = kind;
    return kind == ompt_work_loop || kind == ompt_work_distribute || (number >= kStaticLoop && number <= kOtherLoop);
}

void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* /*team*/, ompt_data_t* /*task*/,
             std::uint64_t count, const void* site) {
    if (endpoint != ompt_scope_begin) {
        if (is_loop(kind)) taskscope_loop_end();
    } else if (is_loop(kind)) {
        if (kind == ompt_work_distribute) taskscope_loop_schedule(TASKSCOPE_SCHEDULE_DISTRIBUTE, 0, nullptr);
        taskscope_loop_begin(inside_runtime(site) ? 0 : taskscope_intern_code(nullptr, nullptr, site), count);
    } else if (kind == ompt_work_single_executor || kind == ompt_work_sections) {
        taskscope_task_alone();
    }
}

void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t* /*team*/, ompt_data_t* task, const void* /*site*/) {
    if (endpoint == ompt_scope_begin && !is_of_hidden_team(task)) taskscope_task_alone();
}

void on_thread_end(ompt_data_t* /*thread*/) {
    forget_finished_wait();
    t_state.stack.release_memory();
}

const char* g_runtime_version = "";

int initialize(ompt_function_lookup_t lookup, int /*device*/, ompt_data_t* /*tool*/) {
    const auto set_callback = reinterpret_cast<ompt_set_callback_t>(lookup("ompt_set_callback"));
    if (set_callback == nullptr) return 0;
    locate_runtime(reinterpret_cast<const void*>(lookup), g_runtime_version);
    bool complete = true;
    const auto subscribe = [&](ompt_callbacks_t event, auto* callback) {
        complete &= set_callback(event, reinterpret_cast<ompt_callback_t>(callback)) == ompt_set_always;
    };
    subscribe(ompt_callback_task_create, on_task_create);
    subscribe(ompt_callback_dependences, on_dependences);
    subscribe(ompt_callback_task_schedule, on_task_schedule);
    subscribe(ompt_callback_parallel_begin, on_parallel_begin);
    subscribe(ompt_callback_parallel_end, on_parallel_end);
    subscribe(ompt_callback_implicit_task, on_implicit_task);
    subscribe(ompt_callback_sync_region, on_sync_region);
    subscribe(ompt_callback_sync_region_wait, on_sync_region_wait);
    subscribe(ompt_callback_work, on_work);
    subscribe(ompt_callback_masked, on_masked);
    subscribe(ompt_callback_cancel, on_cancel);
    subscribe(ompt_callback_thread_end, on_thread_end);
    subscribe_to_locks(set_callback);
    if (!complete)
        taskscope_warn("this OpenMP runtime does not report every event: waits or dependencies may be missing");

    constexpr std::uint32_t kDequeSize = 256;
    const taskscope_runtime_info info{
        sizeof info, TASKSCOPE_POLICY_STEAL_LIFO, TASKSCOPE_RUNTIME_LIMIT_PER_WORKER, kDequeSize, "OpenMP", "",
        "libomp"};
    taskscope_runtime_describe(&info);
    return 1;
}

void finalize(ompt_data_t* /*tool*/) {}

}  // namespace

extern "C" TASKSCOPE_API ompt_start_tool_result_t* ompt_start_tool(unsigned /*openmp_version*/,
                                                                   const char* runtime_version) {
    static ompt_start_tool_result_t tool{initialize, finalize, {}};
    g_runtime_version = runtime_version;
    return &tool;
}

}  // namespace taskscope::adapters::ompt
