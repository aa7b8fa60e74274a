#include "inproc/recorder/live_tasks.hpp"

#include <sys/mman.h>
#include <taskscope/live.h>
#include <taskscope/runtime.h>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/modes.hpp"
#include "inproc/wire/record.hpp"

namespace taskscope::recorder {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::size_t kSets = std::size_t{1} << 18;
constexpr std::size_t kWays = 4;
constexpr taskscope_task kBeingFilled = ~taskscope_task{0};

SparseArray<LiveTask, kWays * kSets> g_tasks;

// One submitter's tasks lie side by side, so that few tasks touch few pages.
std::size_t set_of(taskscope_task id) {
    return (wire::task_sequence(id) + std::size_t{wire::task_stream(id)} * 162'013) % kSets;
}

// A task that is yet to end is given up last.
LiveTask& least_needed(LiveTask* table, std::size_t set) {
    const auto need = [](const LiveTask& task) {
        const bool pending = task.kind.load(kRelaxed) == TASKSCOPE_TASK_EXPLICIT && task.end_ns.load(kRelaxed) == 0;
        return task.submit_ns.load(kRelaxed) / 2 + (pending ? INT64_MAX / 2 : 0);
    };
    LiveTask* least = &table[set];
    for (std::size_t way = 0; way < kWays; ++way) {
        LiveTask& task = table[way * kSets + set];
        if (task.id.load(kRelaxed) == 0) return task;
        if (need(task) < need(*least)) least = &task;
    }
    return *least;
}

}  // namespace

LiveTask* add_live_task(taskscope_task id, taskscope_name kernel, std::uint8_t kind, std::int64_t submit_ns) {
    LiveTask* table = g_tasks.get();
    if (table == nullptr) return nullptr;
    for (std::size_t attempt = 0; attempt < kWays; ++attempt) {
        LiveTask& task = least_needed(table, set_of(id));
        if (task.id.exchange(kBeingFilled, std::memory_order_acquire) == kBeingFilled) continue;
        constexpr auto kRelease = std::memory_order_release;
        task.submit_ns.store(submit_ns, kRelease);
        task.start_ns.store(0, kRelease);
        task.end_ns.store(0, kRelease);
        task.kernel.store(kernel, kRelease);
        task.kind.store(kind, kRelease);
        task.ready.store(false, kRelease);
        task.profiled.store(!in_mode(mode::kOff), kRelease);
        task.id.store(id, kRelease);
        return &task;
    }
    return nullptr;
}

LiveTask* find_live_task(taskscope_task id) {
    LiveTask* table = id != 0 ? g_tasks.get() : nullptr;
    for (std::size_t way = 0; table != nullptr && way < kWays; ++way) {
        LiveTask& task = table[way * kSets + set_of(id)];
        if (task.id.load(std::memory_order_acquire) == id) return &task;
    }
    return nullptr;
}

}  // namespace taskscope::recorder

int taskscope_task_read(taskscope_task id, taskscope_task_figures* figures) {
    namespace recorder = taskscope::recorder;
    if (figures == nullptr || figures->size < sizeof *figures) return -EINVAL;
    recorder::start_live_figures();
    *figures = {figures->size, -ENOSYS, -ENOSYS, -ENOSYS, -ENOSYS};
    const recorder::LiveTask* task = recorder::find_live_task(id);
    if (task == nullptr || !task->profiled.load()) return -ENOSYS;
    const std::int64_t end_ns = task->end_ns.load();
    const std::int64_t start_ns = task->start_ns.load();
    const taskscope_task_figures found{figures->size, start_ns != 0 ? task->worker.load() : -ENOSYS,
                                       task->submit_ns.load(), start_ns != 0 ? start_ns : -ENOSYS,
                                       end_ns != 0 ? end_ns : -ENOSYS};
    if (task->id.load() != id) return -ENOSYS;
    *figures = found;
    return 0;
}
