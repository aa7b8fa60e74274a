#include "engine/query/task_index.hpp"

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "engine/query/selection.hpp"

namespace taskscope {

std::vector<std::uint64_t> numbers_of(const Process& process, std::span<const TaskId> few) {
    const TaskTable& tasks = process.tasks;
    std::vector<std::pair<Ns, TaskId>> keys;
    for (const TaskId task : few) keys.emplace_back(tasks.submit_ns[task], task);
    std::vector<std::uint64_t> numbers(few.size(), process.earlier.tasks + 1);
    for (const TaskId other : few.empty() ? IdRange<TaskId>() : tasks.ids()) {
        if (tasks.kind[other] != TaskKind::Explicit) continue;
        const std::pair key(tasks.submit_ns[other], other);
        for (std::size_t i = 0; i < keys.size(); ++i) numbers[i] += key < keys[i] ? 1 : 0;
    }
    return numbers;
}

TaskIndex::TaskIndex(const Process& process)
    : process_(process), numbers_(process.tasks.size(), 0), calls_(process.tasks.size(), 0) {
    const TaskTable& tasks = process.tasks;
    for (const TaskId task : tasks.ids()) {
        if (tasks.kind[task] == TaskKind::Explicit) by_number_.push_back(task);
    }
    const auto earlier = [&](TaskId a, TaskId b) { return tasks.submit_ns[a] < tasks.submit_ns[b]; };
    if (!std::is_sorted(by_number_.begin(), by_number_.end(), earlier))
        std::stable_sort(by_number_.begin(), by_number_.end(), earlier);
    Column<LabelId, std::uint32_t> calls_so_far(process.labels.size(), 0);
    for (const auto& [kernel, calls] : process.earlier.calls) calls_so_far[kernel] = static_cast<std::uint32_t>(calls);
    auto number = static_cast<std::uint32_t>(process.earlier.tasks);
    for (const TaskId task : by_number_) {
        numbers_[task] = ++number;
        calls_[task] = ++calls_so_far[tasks.kernel[task]];
    }
}

TaskId TaskIndex::find(const std::string& reference) const {
    if (by_number_.empty()) throw InputError("there is no task '{}': {} has no tasks", reference, process_.file);
    if (const auto number = parse_number<std::size_t>(reference)) {
        const std::size_t first = process_.earlier.tasks + 1;
        if (*number < first || *number > last_number())
            throw InputError("there is no task {}: they are numbered from {} to {}", *number, first, last_number());
        return by_number_[*number - first];
    }
    if (reference == "last") {
        const auto rank = [&](TaskId task) { return std::pair(process_.tasks.counted(task), process_.end_ns(task)); };
        return *std::max_element(by_number_.begin(), by_number_.end(),
                                 [&](TaskId a, TaskId b) { return rank(a) < rank(b); });
    }
    const std::size_t hash = reference.rfind('#');
    const auto call = hash != std::string::npos
                          ? parse_number<std::size_t>(std::string_view(reference).substr(hash + 1))
                          : std::nullopt;
    return find_call(call ? reference.substr(0, hash) : reference, call);
}

TaskId TaskIndex::find_call(const std::string& kernel_name, std::optional<std::size_t> call) const {
    const LabelId kernel = find_label(process_, kernel_labels(process_, false), kernel_name, "kernel");
    const auto rank = [&](TaskId task) { return std::pair(process_.tasks.counted(task), process_.own_ns(task)); };
    TaskId longest;
    std::uint32_t calls = 0;
    for (const TaskId task : by_number_) {
        if (process_.tasks.kernel[task] != kernel) continue;
        calls = calls_[task];
        if (call == calls) return task;
        if (!longest || rank(task) > rank(longest)) longest = task;
    }
    if (call)
        throw InputError("there is no {0}#{1}: {0} has {2}, numbered from 1", process_.labels[kernel].name, *call,
                         count_of(calls, "call"));
    return longest;
}

std::string TaskIndex::name_of(TaskId task) const {
    const std::string& kernel = process_.kernel_of(task).name;
    switch (process_.tasks.kind[task]) {
        case TaskKind::Explicit: return fmt::format("{}#{}", kernel, calls_[task]);
        case TaskKind::Member:
        case TaskKind::Team: return "the parallel region " + kernel;
        case TaskKind::Batch: return "the taskloop " + kernel;
        case TaskKind::Callback: return "the callback " + kernel;
        case TaskKind::Cancelled: return "a cancelled " + kernel;
        case TaskKind::Thread: {
            const StrandId first = process_.tasks.first_strand[task];
            return first && process_.threads[process_.thread_of(first)].main ? "the main thread"
                                                                             : "a thread of the program";
        }
        default: return "a task of the runtime";
    }
}

}  // namespace taskscope
