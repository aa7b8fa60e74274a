#include "trace/model/plain_threads.hpp"

#include "trace/model/process_builder.hpp"

namespace taskscope {

void declare_plain_threads(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads,
                           std::span<const TaskId> creations) {
    builder.process().runtimes.push_back({.name = std::string(kPlainThreads)});
    const LabelId label = builder.add_label({std::string(kPlainThreads)});
    TaskTable& tasks = builder.process().tasks;
    // Until the threads are merged, a creator is numbered within its own thread, which must list what it submitted.
    std::map<TaskId, ThreadFacts*> by_own_task;
    for (ThreadBuilder* thread : threads) by_own_task[thread->facts().thread.own_task] = &thread->facts();
    for (std::size_t i = 0; i < threads.size(); ++i) {
        Thread& thread = threads[i]->facts().thread;
        if (!thread.worker) continue;
        thread.worker->lifetime.begin_ns = thread.lifetime.begin_ns;
        tasks.kernel.plain()[thread.own_task] = label;
        const auto creator = creations[i] ? by_own_task.find(tasks.parent[creations[i]]) : by_own_task.end();
        if (creator == by_own_task.end()) continue;
        tasks.creator.plain()[thread.own_task] = tasks.creator[creations[i]];
        creator->second->submitted.push_back({thread.own_task, thread.own_task + 1});
    }
}

}  // namespace taskscope
