#include "inproc/recorder/live_workers.hpp"

#include <taskscope/live.h>
#include <algorithm>
#include <span>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/modes.hpp"

namespace taskscope::recorder {

// The clock is read under the lock, so no reader ever counts a moment that the worker later accounts for otherwise.
struct LiveWorker {
    YieldingLock lock;
    bool ended;
    Activity activity;
    std::int64_t settled_ns;
    taskscope_worker_figures figures;
    WorkerIdentity identity;
    char apart[64];  // from the next worker's cache line

    void settle() {
        const std::int64_t now_ns = live_clock_ns();
        const std::int64_t elapsed_ns = ended || in_mode(mode::kOff) ? 0 : now_ns - settled_ns;
        figures.total_ns += elapsed_ns;
        if (activity == Activity::Executing) figures.executing_ns += elapsed_ns;
        if (activity == Activity::Sleeping) figures.sleeping_ns += elapsed_ns;
        settled_ns = now_ns;
    }

    void reset() { figures = {sizeof figures, 0, settled_ns}; }
};

namespace {

constexpr std::size_t kMaxWorkers = 8192;

Arena g_arena;
LiveWorker* g_workers[kMaxWorkers];
std::size_t g_worker_count;
YieldingLock g_table_lock;

std::span<LiveWorker*> workers() { return {g_workers, g_worker_count}; }

template <typename Predicate>
LiveWorker* find_worker(Predicate wanted) {
    const auto found =
        std::find_if(workers().begin(), workers().end(), [&](LiveWorker* worker) { return wanted(*worker); });
    return found != workers().end() ? *found : nullptr;
}

template <typename Change>
void change_each(Change change) {
    const LockGuard table(g_table_lock);
    for (LiveWorker* each : workers()) {
        LiveWorker& worker = *each;
        const LockGuard guard(worker.lock);
        worker.settle();
        change(worker);
    }
}

}  // namespace

LiveWorker* add_live_worker(const WorkerIdentity& identity) {
    const LockGuard table(g_table_lock);
    LiveWorker* worker = find_worker([&](LiveWorker& w) { return w.ended && w.identity.id == identity.id; });
    if (worker == nullptr && g_worker_count < kMaxWorkers) {
        worker = static_cast<LiveWorker*>(g_arena.allocate(sizeof(LiveWorker)));
        if (worker != nullptr) g_workers[g_worker_count++] = worker;
    }
    if (worker == nullptr) worker = find_worker([](const LiveWorker& w) { return w.ended; });
    if (worker == nullptr) return nullptr;
    const LockGuard guard(worker->lock);
    worker->identity = identity;
    worker->ended = false;
    worker->activity = Activity::Other;
    worker->settled_ns = live_clock_ns();
    worker->reset();
    return worker;
}

void end_live_worker(LiveWorker& worker) {
    const LockGuard table(g_table_lock);
    const LockGuard guard(worker.lock);
    worker.settle();
    worker.ended = true;
}

void set_activity(LiveWorker& worker, Activity activity, bool finished_a_task) {
    const LockGuard guard(worker.lock);
    worker.settle();
    worker.activity = activity;
    if (finished_a_task && !in_mode(mode::kOff)) ++worker.figures.tasks;
}

void end_live_workers(void (*visit)(const WorkerIdentity&)) {
    for (std::size_t i = 0;; ++i) {
        WorkerIdentity identity;
        {
            const LockGuard table(g_table_lock);
            if (i >= g_worker_count) return;
            const LockGuard guard(g_workers[i]->lock);
            if (g_workers[i]->ended) continue;
            g_workers[i]->settle();
            g_workers[i]->ended = true;
            identity = g_workers[i]->identity;
        }
        visit(identity);
    }
}

void settle_worker_figures() {
    change_each([](LiveWorker& /*worker*/) {});
}

void restart_worker_figures() {
    change_each([](LiveWorker& worker) { worker.reset(); });
}

void reset_live_workers_after_fork(LiveWorker* survivor) {
    g_table_lock.unlock();
    for (LiveWorker* each : workers()) {
        LiveWorker& worker = *each;
        worker.lock.unlock();
        worker.ended = worker.ended || &worker != survivor;
    }
}

}  // namespace taskscope::recorder

namespace recorder = taskscope::recorder;

int taskscope_worker_ids(int32_t* ids, int capacity) {
    const recorder::LockGuard table(recorder::g_table_lock);
    int count = 0;
    for (recorder::LiveWorker* each : recorder::workers()) {
        recorder::LiveWorker& worker = *each;
        if (worker.ended) continue;
        if (ids != nullptr && count < capacity) ids[count] = worker.identity.id;
        ++count;
    }
    return count;
}

int taskscope_worker_read(int32_t id, taskscope_worker_figures* figures) {
    using recorder::LiveWorker;
    if (figures != nullptr && figures->size < sizeof *figures) return -EINVAL;
    recorder::start_live_figures();
    const recorder::LockGuard table(recorder::g_table_lock);
    LiveWorker* worker = recorder::find_worker([&](LiveWorker& w) { return !w.ended && w.identity.id == id; });
    if (worker == nullptr) worker = recorder::find_worker([&](LiveWorker& w) { return w.identity.id == id; });
    if (worker == nullptr) return -ENOENT;
    const recorder::LockGuard guard(worker->lock);
    worker->settle();
    if (figures != nullptr) {
        worker->figures.size = figures->size;
        *figures = worker->figures;
    }
    worker->reset();
    return 0;
}
