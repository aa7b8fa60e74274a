// QUARK queues tasks in a private function, on an insertion and just before it deletes a finished task. So we look at
// its queues after those two.
#include "inproc/adapters/quark/queues.hpp"

#include "inproc/adapters/common/address_map.hpp"

namespace taskscope::adapters::quark {
namespace {

// A new task is last among those of its priority, so in a very long queue it is mostly near one of the ends.
constexpr int kLookedAtFromEachEnd = 256;

AddressMap<Followed, 7> g_tasks;
AddressMap<int, 7> g_reported;  // by worker: the tasks of its queue that we know of

int load(const int& field) { return __atomic_load_n(&field, __ATOMIC_RELAXED); }

void report(Followed& task, const Worker& worker) {
    const Worker* none = nullptr;
    if (!std::atomic_ref(task.queue).compare_exchange_strong(none, &worker)) return;
    ++std::atomic_ref(g_reported[&worker]);
    taskscope_task_ready(task.id);
    taskscope_task_queued(task.id, static_cast<std::uint32_t>(worker.rank));
}

// One that is not executing may have taken a task that we still count.
bool may_hold_news(const Worker& worker) {
    return load(worker.queued) > (load(worker.executing) != 0 ? load(g_reported[&worker]) : 0);
}

void look_from_end(const Worker& worker, const QueueNode* node, int end, int& budget) {
    for (; node != nullptr; node = node->children[1 - end]) {
        look_from_end(worker, node->children[end], end, budget);
        if (budget == 0 || !may_hold_news(worker)) return;
        --budget;
        if (Followed& task = g_tasks[node->task]; task.task == node->task) report(task, worker);
    }
}

}  // namespace

Followed& followed(const Task* task) { return g_tasks[task]; }

void look_at_queues(const Scheduler& scheduler) {
    for (Worker* worker : std::span(scheduler.workers, static_cast<std::size_t>(scheduler.worker_count))) {
        if (!may_hold_news(*worker) || pthread_mutex_lock(&worker->lock) != 0) continue;
        int budget = kLookedAtFromEachEnd;
        look_from_end(*worker, *worker->queue, 1, budget);
        if (budget == 0) look_from_end(*worker, *worker->queue, 0, budget = kLookedAtFromEachEnd);
        pthread_mutex_unlock(&worker->lock);
    }
}

void take_from_queue(Followed& task, const Worker& taker) {
    report(task, taker);
    drop_from_queue(task);
}

void drop_from_queue(const Followed& task) {
    if (const Worker* queue = __atomic_load_n(&task.queue, __ATOMIC_RELAXED)) --std::atomic_ref(g_reported[queue]);
}

}  // namespace taskscope::adapters::quark
