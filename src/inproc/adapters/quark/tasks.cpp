// Tasks, from their insertion to their deletion. A trampoline takes the place of each one's function.
//
// Whether we see QUARK's calls to itself depends on how it was compiled and linked, so nothing here counts on them.
#include <cerrno>
#include <cstdlib>

#include "inproc/adapters/quark/queues.hpp"

namespace taskscope::adapters::quark {
namespace {

// The arguments of a task that order it. Most have a few.
class Uses {
public:
    Uses() = default;
    Uses(const Uses&) = delete;
    Uses& operator=(const Uses&) = delete;
    ~Uses() { std::free(more_); }

    void add(const void* address, int bytes, int flags) {
        const int direction = flags & kDirectionBits;
        if (direction == kValue || direction == kNoDependency || direction == kScratch) return;
        if (count_ == room_ && !grow()) return;
        const Mode mode = direction == kInput           ? Mode::Read
                          : (flags & kGather) != 0      ? Mode::Gather
                          : (flags & kAccumulator) != 0 ? Mode::Accumulate
                                                        : Mode::Write;
        const int regions = (flags & kRegionBits) != 0 ? flags & kRegionBits : kRegionBits;
        first()[count_++] = {address, bytes, mode, static_cast<std::uint8_t>(regions), direction != kOutput};
    }

    std::span<Use> all() { return {first(), count_}; }

private:
    Use* first() { return more_ != nullptr ? more_ : few_; }

    bool grow() {
        const int saved_errno = errno;
        auto* larger = static_cast<Use*>(std::malloc(4 * room_ * sizeof(Use)));
        errno = saved_errno;
        if (larger == nullptr) return false;
        std::memcpy(larger, first(), count_ * sizeof(Use));
        std::free(std::exchange(more_, larger));
        room_ *= 4;
        return true;
    }

    Use few_[8];
    Use* more_ = nullptr;
    std::size_t count_ = 0;
    std::size_t room_ = std::size(few_);
};

// Calls `visit(bytes, address, flags)` for the triples that follow the scheduler, the function and the flags.
template <typename Visit>
void for_each_listed_argument(const Call& call, Visit visit) {
    for (unsigned place = 3; call.argument<int>(place) != 0; place += 3)
        visit(call.argument<int>(place), call.argument<void*>(place + 1), call.argument<int>(place + 2));
}

void add_packed_arguments(const Task& task, Uses& uses) {
    for (const List<Dependency>* link = task.dependencies->next; link != nullptr; link = link->next) {
        const Dependency& use = *link->item;
        uses.add(
            use.address, use.bytes,
            use.direction | use.regions | (use.accumulator != 0 ? kAccumulator : 0) | (use.gather != 0 ? kGather : 0));
    }
}

taskscope_task submit(Body body, const Call& call, std::uint32_t flags) {
    const taskscope_name name =
        taskscope_intern_code(nullptr, reinterpret_cast<const void*>(body), call.return_address);
    return taskscope_task_submit(name, TASKSCOPE_TASK_EXPLICIT | TASKSCOPE_SUBMIT_ENTERS_RUNTIME | flags);
}

// -1 if several may run it.
int only_rank_for(const Scheduler& scheduler, const Task& task) {
    if (task.pinned_rank >= 0) return task.pinned_rank % scheduler.worker_count;
    int only = -1;
    for (int rank = 0; task.allowed_ranks != nullptr && rank < scheduler.worker_count; ++rank) {
        if ((task.allowed_ranks[rank / 8] << rank % 8 & 0x80) != 0 && std::exchange(only, rank) >= 0) return -1;
    }
    return only;
}

void describe(const Scheduler& scheduler, const Task& task) {
    const TaskSettings& settings = settings_of(task);
    if (settings.priority != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, settings.priority);
    if (settings.sequence != nullptr) taskscope_task_set(TASKSCOPE_ATTRIBUTE_SEQUENCE, number_of(settings.sequence));
    if (const int rank = only_rank_for(scheduler, task); rank >= 0)
        taskscope_task_set(TASKSCOPE_ATTRIBUTE_WORKER, rank);
}

// An insertion that finds the window full runs other tasks before it returns.
thread_local bool t_owes_a_look;

void run_task(Scheduler* scheduler) {
    const Worker& worker = *own_worker(*scheduler);
    Followed& task = followed(worker.running);
    become_worker(worker.rank);
    if (std::exchange(t_owes_a_look, false)) look_at_queues(*scheduler);
    if (std::atomic_ref(task.threads_begun)++ > 0) {
        taskscope_state_begin(TASKSCOPE_STATE_ASSISTING);
        task.body(scheduler);
        return taskscope_state_end();
    }
    take_from_queue(task, worker);
    taskscope_task_begin(task.id);
    task.body(scheduler);
    taskscope_task_end();
}

void on_insert_packed(Call& call, Scheduler* scheduler, Task* task) {
    if (!can_follow(scheduler, *task)) return;
    const taskscope_task id = submit(task->body, call, 0);
    describe(*scheduler, *task);
    // A cancelled sequence refuses it, so it orders nothing.
    const Sequence* sequence = settings_of(*task).sequence;
    const bool refused = sequence != nullptr && __atomic_load_n(&sequence->status, __ATOMIC_RELAXED) != 0;
    if (!refused) {
        Uses uses;
        add_packed_arguments(*task, uses);
        hazards_of(scheduler)->declare(id, uses.all());
    }
    followed(task) = {task, scheduler, task->body, id};
    // QUARK drops a task that has no function. And the map forgets if memory runs out.
    if (task->body != nullptr && followed(task).task == task) task->body = run_task;
    const bool throttled = !refused && scheduler->window_high > 0 &&
                           __atomic_load_n(&scheduler->unfinished, __ATOMIC_RELAXED) >= scheduler->window_high;
    if (throttled) taskscope_wait_begin(TASKSCOPE_WAIT_THROTTLE);
    t_owes_a_look = true;
    call.then([=](Word number) {
        if (throttled) taskscope_wait_end();
        if (static_cast<std::int64_t>(number) < 0) taskscope_task_cancel(id);
        if (std::exchange(t_owes_a_look, false)) look_at_queues(*scheduler);
        taskscope_runtime_leave();
    });
}

// QUARK defines this call as packing and then inserting, and only in between can we get at the task.
void on_insert(Call& call, Scheduler* scheduler, Body body, void* flags) {
    if (hazards_of(scheduler) == nullptr) return;
    taskscope_runtime_enter();
    Task* task = g_quark.task_init(scheduler, body, flags);
    for_each_listed_argument(call, [&](int bytes, void* address, int mode) {
        g_quark.pack_argument(scheduler, task, bytes, address, mode);
    });
    taskscope_runtime_leave();
    call.target = g_quark.insert_packed;
    call.replace<1>(task);
    on_insert_packed(call, scheduler, task);
}

// The table of tasks has the address of each one's number as its key. The task's successors have just been queued.
void on_hash_delete(Call& call, const void* /*table*/, const char* key) {
    if (&call.library() != g_quark.library) return;
    const auto* deleted = reinterpret_cast<const Task*>(key - offsetof(Task, number));
    Followed& task = followed(deleted);
    if (task.task != deleted) return;
    task.task = nullptr;
    if (task.threads_begun == 0) {
        drop_from_queue(task);
        taskscope_task_cancel(task.id);
    }
    look_at_queues(*task.scheduler);
}

// A task that its creator runs at once. It may first wait for its data, and run other tasks meanwhile.
struct Execution {
    Body body;
    taskscope_task id;
    bool waiting;
    Execution* outer;

    void operator()() const;
};

thread_local Execution* t_execution;

void Execution::operator()() const {
    t_execution = outer;
    if (waiting) taskscope_wait_end();
    taskscope_runtime_leave();
}

void run_at_once(Scheduler* scheduler) {
    const Execution& execution = *t_execution;
    taskscope_task_begin(execution.id);
    execution.body(scheduler);
    taskscope_task_end();
}

void begin_execution(Call& call, const Scheduler* scheduler, Body body, Uses& uses) {
    const bool waits = g_quark.execution_waits && !uses.all().empty();
    const taskscope_task id = submit(body, call, waits ? 0 : TASKSCOPE_SUBMIT_UNDEFERRED);
    if (waits) {
        hazards_of(scheduler)->declare(id, uses.all());
        taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
        taskscope_wait_for_task(id);
    }
    t_execution = &call.keep<Execution>(Execution{body, id, waits, t_execution});
}

void on_execute(Call& call, const Scheduler* scheduler, Body body) {
    if (body == nullptr || hazards_of(scheduler) == nullptr) return;
    Uses uses;
    for_each_listed_argument(call, [&](int bytes, void* address, int mode) { uses.add(address, bytes, mode); });
    begin_execution(call, scheduler, body, uses);
    call.replace<1>(run_at_once);
}

void on_execute_packed(Call& call, const Scheduler* scheduler, Task* task) {
    if (task->body == run_at_once || task->body == nullptr || !can_follow(scheduler, *task)) return;
    Uses uses;
    add_packed_arguments(*task, uses);
    begin_execution(call, scheduler, std::exchange(task->body, run_at_once), uses);
}

}  // namespace

WRAP(QUARK_Insert_Task, on_insert)
WRAP(QUARK_Insert_Task_Packed, on_insert_packed)
WRAP(icl_hash_delete, on_hash_delete)
WRAP(QUARK_Execute_Task, on_execute)
WRAP(QUARK_Execute_Task_Packed, on_execute_packed)

}  // namespace taskscope::adapters::quark
