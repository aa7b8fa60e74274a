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

// One worker's queue. The search ends once we know of as many tasks as it holds.
class Search {
public:
    // Another thread that is not executing may have taken a task that we still count.
    explicit Search(const Worker& worker)
        : worker_(worker), reported_(g_reported[&worker]), own_(pthread_equal(worker.thread, pthread_self()) != 0) {}

    bool is_over() const {
        return load(worker_.queued) <= (own_ || load(worker_.executing) != 0 ? load(reported_) : 0);
    }

    // The queue must be locked.
    void carry_out() {
        for (const int end : {1, 0}) {
            budget_ = kLookedAtFromEachEnd;
            visit_from(end, *worker_.queue);
            if (budget_ > 0) return;
        }
    }

private:
    void visit_from(int end, const QueueNode* node) {
        for (; node != nullptr; node = node->children[1 - end]) {
            visit_from(end, node->children[end]);
            if (budget_ == 0 || is_over()) return;
            --budget_;
            Followed& task = g_tasks[node->task];
            if (task.task == node->task && __atomic_load_n(&task.queue, __ATOMIC_RELAXED) == nullptr)
                report(task, worker_);
        }
    }

    const Worker& worker_;
    const int& reported_;
    bool own_;
    int budget_ = 0;
};

}  // namespace

Followed& followed(const Task* task) { return g_tasks[task]; }

void look_at_queues(const Scheduler& scheduler) {
    for (Worker* worker : std::span(scheduler.workers, static_cast<std::size_t>(scheduler.worker_count))) {
        if (load(worker->queued) == 0) continue;
        Search search(*worker);
        if (search.is_over() || pthread_mutex_lock(&worker->lock) != 0) continue;
        search.carry_out();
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
