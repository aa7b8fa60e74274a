// A small task runtime that reports to taskscope through the public API alone, and a wavefront that runs on it.
// It gets the whole summary, the critical path, `why` with each task's arguments, and the viewer.
//
//     taskscope run -- ./thread_pool [WORKERS] [TILES_PER_SIDE]
#include <taskscope/taskscope.hpp>

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "work.h"

namespace {

struct Task {
    int row = 0;
    int column = 0;
    std::function<double()> body;
    double result = 0;
    taskscope_task id = 0;
    int unfinished_predecessors = 0;
    bool done = false;
    std::vector<Task*> successors;
};

// What the trace keeps of each task. It is written after the task has run, so it has the result.
struct Arguments {
    int32_t row;
    int32_t column;
    double result;
};

void write_arguments(Arguments& arguments, const Task& task) { arguments = {task.row, task.column, task.result}; }

class ThreadPool {
public:
    explicit ThreadPool(uint32_t worker_count) {
        const taskscope_runtime_info info{
            sizeof info, TASKSCOPE_POLICY_FIFO, TASKSCOPE_RUNTIME_REPORTS_SLEEP, 0, "thread pool", "1", "fifo"};
        taskscope_runtime_describe(&info);
        for (uint32_t id = 0; id < worker_count; ++id)
            workers_.emplace_back([this, id](const std::stop_token& stop) { work(id, stop); });
    }

    Task* submit(taskscope::Name kernel, Task description, const std::vector<Task*>& predecessors) {
        const taskscope_task id =
            taskscope_task_submit(kernel.id(), TASKSCOPE_TASK_EXPLICIT | TASKSCOPE_SUBMIT_ENTERS_RUNTIME);
        const std::scoped_lock lock(mutex_);
        Task& task = tasks_.emplace_back(std::move(description));
        task.id = id;
        ++unfinished_;
        for (Task* predecessor : predecessors) {
            // Finished ones too: the graph should not depend on timing.
            taskscope_task_depends(id, predecessor->id);
            if (predecessor->done) continue;
            predecessor->successors.push_back(&task);
            ++task.unfinished_predecessors;
        }
        if (task.unfinished_predecessors == 0) make_ready(task);
        taskscope_runtime_leave();
        return &task;
    }

    void wait_for_all() {
        const taskscope::WaitScope waiting(TASKSCOPE_WAIT_ALL);
        std::unique_lock lock(mutex_);
        all_done_.wait(lock, [&] { return unfinished_ == 0; });
    }

private:
    void make_ready(Task& task) {
        taskscope_task_ready(task.id);
        ready_.push_back(&task);
        has_work_.notify_one();
    }

    void work(uint32_t id, const std::stop_token& stop) {
        const taskscope::WorkerScope worker(id, ("worker " + std::to_string(id)).c_str());
        std::unique_lock lock(mutex_);
        while (true) {
            if (ready_.empty()) {
                const taskscope::StateScope asleep(TASKSCOPE_STATE_SLEEPING);
                if (!has_work_.wait(lock, stop, [&] { return !ready_.empty(); })) return;
            }
            Task& task = *ready_.front();
            ready_.pop_front();
            lock.unlock();
            run(task);
            lock.lock();
            task.done = true;
            for (Task* successor : task.successors) {
                if (--successor->unfinished_predecessors == 0) make_ready(*successor);
            }
            if (--unfinished_ == 0) all_done_.notify_all();
        }
    }

    void run(Task& task) const {
        const taskscope::TaskScope running(task.id, tile_class_, task);
        task.result = task.body();
    }

    taskscope::PayloadClass<Arguments, Task, write_arguments> tile_class_{
        "tile",
        {TASKSCOPE_FIELD(Arguments, row, SIGNED), TASKSCOPE_FIELD(Arguments, column, SIGNED),
         TASKSCOPE_FIELD(Arguments, result, REAL)}};
    std::mutex mutex_;
    std::condition_variable_any has_work_;
    std::condition_variable all_done_;
    std::deque<Task> tasks_;
    std::deque<Task*> ready_;
    std::size_t unfinished_ = 0;
    std::vector<std::jthread> workers_;  // last, so that they are joined first
};

}  // namespace

int main(int argc, char** argv) {
    const int workers = argc > 1 ? std::stoi(argv[1]) : 4;
    const int side = argc > 2 ? std::stoi(argv[2]) : 12;
    if (workers < 1 || side < 1) return 2;
    ThreadPool pool(static_cast<uint32_t>(workers));
    // Each tile counts the paths that lead to it from the corner.
    std::vector<Task*> above(static_cast<std::size_t>(side));
    for (int row = 0; row < side; ++row) {
        taskscope_mark_iteration(row);
        for (std::size_t column = 0; column < above.size(); ++column) {
            std::vector<Task*> inputs;
            if (row > 0) inputs.push_back(above[column]);
            if (column > 0) inputs.push_back(above[column - 1]);
            const auto body = [inputs] {
                sleep_for(inputs.size() < 2 ? 500 : 1000);
                return inputs.empty() ? 1 : inputs.front()->result + (inputs.size() > 1 ? inputs.back()->result : 0);
            };
            above[column] =
                pool.submit(inputs.size() < 2 ? "edge" : "inner", {row, static_cast<int>(column), body}, inputs);
        }
    }
    pool.wait_for_all();
    std::printf("%.0f paths\n", above.back()->result);
    for (int32_t worker = 0; const auto figures = taskscope::read_worker(worker); ++worker) {
        std::printf("worker %d: %lld tasks, executing for %.1f of %.1f ms\n", worker,
                    static_cast<long long>(figures->tasks), static_cast<double>(figures->executing_ns) / 1e6,
                    static_cast<double>(figures->total_ns) / 1e6);
    }
}
