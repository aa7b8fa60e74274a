// Taskflow's tasks and their edges. Link to libtaskscope, and add one line for each executor:
//
//     executor.make_observer<taskscope::TaskflowObserver>();
#ifndef TASKSCOPE_TASKFLOW_HPP
#define TASKSCOPE_TASKFLOW_HPP

#include <taskscope/runtime.h>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <taskflow/taskflow.hpp>
#include <thread>
#include <unordered_map>
#include <vector>

namespace taskscope {

class TaskflowObserver : public tf::ObserverInterface {
public:
    void set_up(std::size_t /*workers*/) override {
        const taskscope_runtime_info info{
            sizeof info, TASKSCOPE_POLICY_STEAL_LIFO, TASKSCOPE_RUNTIME_SUBMITS_UNSEEN, 0, "Taskflow", "", ""};
        taskscope_runtime_describe(&info);
    }

    void on_entry(tf::WorkerView /*worker*/, tf::TaskView view) override {
        if (!recording_) return;
        become_worker();
        const taskscope_task task =
            taskscope_task_submit(taskscope_intern(view.name().c_str()), TASKSCOPE_TASK_EXPLICIT);
        // A spin lock, so that it never shows among the program's own.
        while (locked_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
        connect(task, view);
        locked_.clear(std::memory_order_release);
        taskscope_task_begin(task);
    }

    void on_exit(tf::WorkerView /*worker*/, tf::TaskView /*view*/) override {
        if (recording_) taskscope_task_end();
    }

private:
    struct Node {
        taskscope_task latest = 0;
        Node* source = nullptr;             // one that it descends from
        std::vector<taskscope_task> sinks;  // of a source: the next run of the graph starts after these
    };

    static void become_worker() {
        static std::atomic<std::uint32_t> count{0};
        thread_local bool is_worker = false;
        if (is_worker) return;
        is_worker = true;
        const std::uint32_t id = count++;
        const std::string name = "worker " + std::to_string(id);
        const taskscope_worker_info info{sizeof info, id, 0, 1, name.c_str(), "cpu", 0};
        taskscope_worker_begin(&info);
    }

    void connect(taskscope_task task, const tf::TaskView& view) {
        Node* source = nullptr;
        const auto depend_on = [&](const tf::TaskView& predecessor) {
            const auto known = nodes_.find(predecessor.hash_value());
            if (known == nodes_.end()) return;
            taskscope_task_depends(task, known->second.latest);
            source = known->second.source;
        };
#if TF_VERSION >= 301000
        view.for_each_predecessor(depend_on);
#else
        view.for_each_dependent(depend_on);
#endif
        if (source == nullptr && view.num_successors() == 0) return;
        Node& node = nodes_[view.hash_value()];
        for (const taskscope_task sink : node.sinks) taskscope_task_depends(task, sink);
        node.sinks.clear();
        node.latest = task;
        node.source = source != nullptr ? source : &node;
        if (view.num_successors() == 0) node.source->sinks.push_back(task);
    }

    bool recording_ = taskscope_recording() != 0;
    std::atomic_flag locked_ = ATOMIC_FLAG_INIT;
    std::unordered_map<std::size_t, Node> nodes_;
};

}  // namespace taskscope

#endif
