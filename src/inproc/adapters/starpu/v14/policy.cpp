#include "inproc/adapters/starpu/v14/policy.hpp"

#include <array>
#include <utility>

#include "inproc/adapters/starpu/workers.hpp"

namespace taskscope::adapters::starpu {
namespace {

// Policies are copied, by StarPU and by programs, so a hook cannot look up whose place it took by its context.
// Instead each original function gets a stand-in of its own.
template <auto Hook>
class StandIns;

template <typename Result, typename... Arguments, Result (*Hook)(Result (*)(Arguments...), Arguments...)>
class StandIns<Hook> {
public:
    using Function = Result (*)(Arguments...);

    static bool install(Function& field) {
        const std::atomic_ref shared(field);
        Function original = shared.load(std::memory_order_relaxed);
        for (const Function stand_in : kStandIns) {
            if (stand_in == original) return true;
        }
        for (std::size_t slot = original == nullptr ? 0 : 1; slot < kSlots; ++slot) {
            Function owner = nullptr;
            if (!originals_[slot].compare_exchange_strong(owner, original) && owner != original) continue;
            shared.compare_exchange_strong(original, kStandIns[slot]);
            return true;
        }
        return false;
    }

private:
    static constexpr std::size_t kSlots = 32;  // the first is for a hook that the policy lacks

    template <std::size_t Slot>
    static Result call(Arguments... arguments) {
        return Hook(originals_[Slot].load(std::memory_order_acquire), arguments...);
    }

    template <std::size_t... Slot>
    static constexpr std::array<Function, kSlots> all(std::index_sequence<Slot...> /*slots*/) {
        return {call<Slot>...};
    }

    static inline std::atomic<Function> originals_[kSlots];
    static inline const std::array<Function, kSlots> kStandIns = all(std::make_index_sequence<kSlots>());
};

thread_local int t_launched_here;

__attribute__((noinline)) void on_submit(void (*real)(starpu_task*), starpu_task* task) {
    note_submission(task);
    if (real != nullptr) real(task);
}

__attribute__((noinline)) int on_push(int (*real)(starpu_task*), starpu_task* task) {
    if (const taskscope_task recorded = g_tasks[task].latest) taskscope_task_ready(recorded);
    return real(task);
}

// StarPU itself counts a worker as asleep from the first time that it finds no task.
__attribute__((noinline)) starpu_task* on_pop(starpu_task* (*real)(unsigned), unsigned context) {
    starpu_task* task = real(context);
    declare_worker();
    if (task != nullptr && has_several_memory_nodes()) set_fetching(true);
    set_sleeping(task == nullptr);
    return task;
}

// Where the job hooks are hidden, only these two tell when an asynchronous task runs.
__attribute__((noinline)) void on_pre_exec(void (*real)(starpu_task*, unsigned), starpu_task* task, unsigned context) {
    if (real != nullptr) real(task, context);
    if (sees_job_hooks() || !is_asynchronous(task)) return;
    ++t_launched_here;
    begin_job(task, 0);
}

__attribute__((noinline)) void on_post_exec(void (*real)(starpu_task*, unsigned), starpu_task* task, unsigned context) {
    if (t_launched_here > 0 && is_asynchronous(task)) {
        --t_launched_here;
        end_job(task);
    }
    if (real != nullptr) real(task, context);
}

bool watch(starpu_sched_policy& policy) {
    if (policy.push_task != nullptr) StandIns<on_push>::install(policy.push_task);
    if (policy.pop_task != nullptr) StandIns<on_pop>::install(policy.pop_task);
    StandIns<on_pre_exec>::install(policy.pre_exec_hook);
    StandIns<on_post_exec>::install(policy.post_exec_hook);
    return StandIns<on_submit>::install(policy.submit_hook);
}

}  // namespace

bool watch_context(unsigned context) {
    starpu_sched_policy* policy = g_starpu.scheduling_policy(context);
    return policy != nullptr && watch(*policy);
}

// Later contexts copy these policies, and starpu_task_insert may reach them by no call that we see.
void watch_scheduler() {
    watch_context(0);
    for (starpu_sched_policy** policy = g_starpu.predefined_policies(); *policy != nullptr; ++policy) watch(**policy);
}

}  // namespace taskscope::adapters::starpu
