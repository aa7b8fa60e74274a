// What is known of recent tasks, by id: for live figures, and for the names that tools are told.
#pragma once

#include <taskscope/taskscope.h>
#include <atomic>

namespace taskscope::recorder {

// A place may be reused while another thread reads it, so each field is atomic and `id` is checked afterwards.
struct LiveTask {
    std::atomic<taskscope_task> id;
    std::atomic<std::int64_t> submit_ns;
    std::atomic<std::int64_t> start_ns;  // 0 until then
    std::atomic<std::int64_t> end_ns;
    std::atomic<taskscope_name> kernel;
    std::atomic<std::int32_t> worker;
    std::atomic<std::uint8_t> kind;
    std::atomic<bool> ready;
    std::atomic<bool> profiled;
};

// Both return null if the table could not be allocated; the second also for a task that is not, or no longer, in it.
LiveTask* add_live_task(taskscope_task id, taskscope_name kernel, std::uint8_t kind, std::int64_t submit_ns);
LiveTask* find_live_task(taskscope_task id);

}  // namespace taskscope::recorder
