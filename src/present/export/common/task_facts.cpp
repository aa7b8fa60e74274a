#include "present/export/common/task_facts.hpp"

#include <fmt/format.h>
#include <tuple>

namespace taskscope::exporting {
namespace {

bool is_cancelled(const TaskTable& tasks, TaskId task) {
    return tasks.kind[task] == TaskKind::Cancelled && !tasks.has(task, task_flag::kOutsideWindow);
}

// Marks what can be reached from a counted or cancelled task through bodiless tasks alone.
template <typename Neighbours>
void flood(const TaskTable& tasks, std::uint8_t mark, Column<TaskId, std::uint8_t>& marks, Neighbours neighbours) {
    std::vector<TaskId> frontier;
    for (const TaskId origin : tasks.ids()) {
        if (tasks.counted(origin) || is_cancelled(tasks, origin)) frontier.push_back(origin);
        while (!frontier.empty()) {
            const TaskId task = frontier.back();
            frontier.pop_back();
            for (const TaskId other : neighbours[task]) {
                const bool bodiless = tasks.kind[other] == TaskKind::Control || tasks.kind[other] == TaskKind::Join;
                if (!bodiless || (marks[other] & mark) != 0) continue;
                marks[other] |= mark;
                frontier.push_back(other);
            }
        }
    }
}

}  // namespace

TaskFacts::TaskFacts(const Contents& contents, bool with_edges)
    : with_edges_(with_edges), volumes_(contents.processes.size()) {
    auto first = contents.crossings.begin();
    for (const ProcessContents& process : contents.processes) {
        const auto last = std::find_if(first, contents.crossings.end(),
                                       [&](const Crossing& edge) { return edge.receiver != process.index; });
        const std::span own(std::exchange(first, last), last);
        remote_predecessors_.emplace_back(own.empty() ? 0 : process.process.tasks.size(), [&](auto emit) {
            for (const Crossing& edge : own)
                emit(edge.consumer, Predecessor{&contents.processes[edge.sender], edge.producer, false, edge.bytes});
        });
    }
}

DataVolume TaskFacts::volume(const ProcessContents& process, TaskId task) {
    std::optional<DataVolumes>& volumes = volumes_[process.index];
    return (volumes ? *volumes : volumes.emplace(process.process)).of(task);
}

std::span<const NamedValue> TaskFacts::attributes(const ProcessContents& process, TaskId task) {
    const TaskTable& tasks = process.process.tasks;
    attributes_.clear();
    const auto add = [&](std::string_view name, std::optional<std::int64_t> value) {
        if (value) attributes_.push_back({name, *value});
    };
    add("submit_ns", process.submit_ns(task));
    add("ready_ns", process.ready_ns(task));
    for (const auto& [name, column] : kAttributes) add(name, (tasks.*column)[task]);
    const DataVolume bytes = volume(process, task);
    add("bytes_read", bytes.read_bytes);
    add("bytes_written", bytes.written_bytes);
    add("bytes_moved", bytes.moved_bytes);
    return attributes_;
}

std::span<const NamedValue> TaskFacts::fields(const ProcessContents& process, TaskId task) {
    fields_.clear();
    const TaskFields& payload = process.process.fields;
    if (const TaskClass* task_class = payload.class_of(task)) {
        for (std::size_t i = 0; i < task_class->fields.size(); ++i)
            fields_.push_back({task_class->fields[i].name, payload.value(task, i)});
    }
    const Measurements& measured = process.process.measurements;
    for (std::size_t i = 0; i < measured.task_counts.size(); ++i) {
        if (task.value < measured.task_counts[i].size() && measured.task_counts[i][task] >= 0)
            fields_.push_back({measured.events[i], measured.task_counts[i][task]});
    }
    return fields_;
}

std::string TaskFacts::fields_as_text(const ProcessContents& process, TaskId task) {
    std::string text;
    for (const auto& [name, value] : fields(process, task)) {
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_text(value));
    }
    return text;
}

std::span<const Predecessor> TaskFacts::predecessors(const ProcessContents& process, TaskId task) {
    return collect(process, task, false);
}

std::span<const Predecessor> TaskFacts::predecessors_and_relays(const ProcessContents& process, TaskId task) {
    return collect(process, task, true);
}

std::span<const Predecessor> TaskFacts::collect(const ProcessContents& process, TaskId task, bool with_relays) {
    predecessors_.clear();
    if (!with_edges_) return {};
    const TaskTable& tasks = process.process.tasks;
    const auto add = [&](TaskId other, bool of_end) {
        if (tasks.counted(other) || (with_relays && relay_marks(process)[other] != 0))
            predecessors_.push_back({&process, other, of_end});
    };
    for (const TaskId other : tasks.predecessors[task]) {
        add(other, false);
        if (tasks.kind[other] != TaskKind::Join) continue;
        for (const TaskId member : tasks.predecessors[other]) add(member, false);
    }
    for (const TaskId other : tasks.end_predecessors[task]) add(other, true);
    for (const Predecessor& remote : remote_predecessors_[process.index][task]) predecessors_.push_back(remote);
    const auto key = [](const Predecessor& p) { return std::tuple(p.process->index, p.task, p.of_end); };
    std::sort(predecessors_.begin(), predecessors_.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
    const auto same_task = [](auto& a, auto& b) { return a.process == b.process && a.task == b.task; };
    predecessors_.erase(std::unique(predecessors_.begin(), predecessors_.end(), same_task), predecessors_.end());
    return predecessors_;
}

const Column<TaskId, std::uint8_t>& TaskFacts::relay_marks(const ProcessContents& process) {
    if (std::exchange(marked_process_, &process) == &process) return relay_marks_;
    constexpr std::uint8_t kBefore = 1;
    constexpr std::uint8_t kAfter = 2;
    const TaskTable& tasks = process.process.tasks;
    const Grouped<TaskId, TaskId> successors(tasks.size(), [&](auto emit) {
        for (const TaskId task : tasks.ids()) {
            for (const TaskId predecessor : tasks.predecessors[task]) emit(predecessor, task);
        }
    });
    relay_marks_.assign(tasks.size(), 0);
    flood(tasks, kBefore, relay_marks_, tasks.predecessors);
    flood(tasks, kAfter, relay_marks_, successors);
    for (const TaskId task : tasks.ids()) {
        const bool relays = tasks.kind[task] == TaskKind::Control && relay_marks_[task] == (kBefore | kAfter);
        relay_marks_[task] = relays || is_cancelled(tasks, task) ? 1 : 0;
    }
    return relay_marks_;
}

Generator<TaskId> TaskFacts::relays(const ProcessContents& process) {
    for (const TaskId task : process.process.tasks.ids()) {
        if (with_edges_ ? relay_marks(process)[task] != 0 : is_cancelled(process.process.tasks, task)) co_yield task;
    }
}

std::string job_id(const Contents& contents, const ProcessContents& process, TaskId task) {
    const std::uint32_t number = process.numbers.number_of(task);
    const std::uint64_t job = number != 0 ? number : process.numbers.last_number() + 1 + task.value;
    return contents.processes.size() > 1 ? fmt::format("{}_{}", process.index, job) : std::to_string(job);
}

}  // namespace taskscope::exporting
