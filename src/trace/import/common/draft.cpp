#include "trace/import/common/draft.hpp"

#include "base/text.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import {

TaskId ProcessDraft::add_task(NameId kernel) {
    if (tasks.size() == kMaxTasks) throw LimitExceeded{kMaxTasks, "tasks in one process"};
    const TaskId id(tasks.size());
    tasks.push_back({});
    if (kernel) give_body(id, kernel);
    return id;
}

TaskId ProcessDraft::task_with(std::uint64_t key) {
    const auto [entry, added] = task_by_key.try_emplace(key, TaskId(tasks.size()));
    return added ? add_task({}) : entry->second;
}

TaskId ProcessDraft::find_task(std::uint64_t key) const {
    const auto known = task_by_key.find(key);
    return known != task_by_key.end() ? known->second : TaskId();
}

void ProcessDraft::cancel(TaskId id, NameId kernel) {
    if (task(id).kind == TaskKind::Explicit) return;
    task(id).kind = TaskKind::Cancelled;
    task(id).kernel = kernel;
}

void ProcessDraft::give_body(TaskId id, NameId kernel) {
    task(id).kind = TaskKind::Explicit;
    task(id).kernel = kernel;
}

void ProcessDraft::set_fields(TaskId id, std::span<const std::string_view> names, std::span<const FieldValue> values) {
    if (names.empty()) return;
    std::string signature;
    for (std::size_t i = 0; i < names.size(); ++i)
        signature.append(names[i]).append({'\0', static_cast<char>(values[i].index())});
    const ClassId task_class = find_or_add(class_by_signature_, signature, [&] {
        TaskClass added;
        for (std::size_t i = 0; i < names.size(); ++i)
            added.fields.push_back({std::string(names[i]), static_cast<FieldType>(values[i].index())});
        return description.fields.add_class(std::move(added));
    });
    description.fields.set(id, task_class, values);
}

void ProcessDraft::set_fields(TaskId id, std::string_view assignments) {
    std::vector<std::string_view> names;
    std::vector<std::string_view> texts;
    for (std::string_view word; !(word = take_word(assignments)).empty();) {
        if (contains(word, "=")) {
            names.push_back(take_until(word, '='));
            texts.push_back(word);
        } else if (!texts.empty()) {
            texts.back() = {texts.back().data(), word.data() + word.size()};
        }
    }
    std::vector<FieldValue> values(texts.size());
    std::transform(texts.begin(), texts.end(), values.begin(), field_value_of);
    set_fields(id, names, values);
}

void ProcessDraft::add_run(Lane& lane, TaskId id, const Interval& interval) {
    lane.runs.push_back({interval, id});
    for (const Ns time_ns : {interval.begin_ns, interval.end_ns}) {
        see(time_ns);
        extend(task(id).extent, time_ns);
    }
}

void ProcessDraft::add_region(Lane& lane, NameId name, const Interval& interval) {
    lane.regions.push_back({interval, name});
    see(interval.begin_ns);
    see(interval.end_ns);
}

void ProcessDraft::add_sample(NameId name, Ns time_ns, double value) {
    samples.push_back({time_ns, name, value});
    see(time_ns);
}

Draft::Draft(std::string trace_path, std::optional<int> time_unit)
    : path(std::move(trace_path)), time_unit_(time_unit) {
    name_ids_.emplace("", name("(unnamed)"));
}

NameId Draft::name(std::string_view text) {
    return find_or_add(name_ids_, text, [&] {
        if (names.size() == kMaxNames) throw LimitExceeded{kMaxNames, "different names"};
        return names.add({std::string(text)});
    });
}

ProcessDraft& Draft::add_process() {
    if (processes.size() == kMaxProcesses) throw LimitExceeded{kMaxProcesses, "processes"};
    return processes.emplace_back(processes.size());
}

ProcessDraft& Draft::process_with_rank(std::optional<int> rank) {
    if (!rank) return processes.empty() ? add_process() : processes.front();
    if (const auto known = process_of_rank_.find(*rank); known != process_of_rank_.end())
        return processes[known->second];
    ProcessDraft& process = process_of_rank_.empty() ? process_with_rank(std::nullopt) : add_process();
    process.description.rank = rank;
    process_of_rank_[*rank] = process.index;
    return process;
}

const ProcessDraft* Draft::find_rank(std::optional<int> rank) const {
    const auto known = rank ? process_of_rank_.find(*rank) : process_of_rank_.end();
    return known != process_of_rank_.end() ? &processes[known->second] : nullptr;
}

Lane& Draft::add_lane(ProcessDraft& process, std::string lane_name) {
    if (++lane_count_ > kMaxThreads) throw LimitExceeded{kMaxThreads, "threads"};
    Lane& lane = process.lanes.emplace_back();
    lane.name = std::move(lane_name);
    lane.index = lane.system_id = static_cast<std::uint32_t>(process.lanes.size() - 1);
    return lane;
}

void Draft::add_edge(TaskRef predecessor, TaskRef successor, bool at_end) {
    if (predecessor.process == successor.process) {
        processes[successor.process].edges.push_back({predecessor.task, successor.task, at_end});
    } else {
        cross_edges.push_back({predecessor, successor});
    }
}

int Draft::time_unit_or(int usual) {
    source.time_unit = name_of_unit(time_unit_.value_or(usual));
    return time_unit_.value_or(usual);
}

bool Draft::recognise_own_export(std::string_view text) {
    if (!contains(text, "Written by taskscope")) return false;
    source.producer = "taskscope";
    unobserved.edges =
        contains(text, "Dependencies were not observed") ? "the trace that was exported held no dependencies" : "";
    return true;
}

Interval Draft::extent() const {
    Interval whole = kNoExtent;
    for (const ProcessDraft& process : processes) {
        if (process.extent == kNoExtent) continue;
        extend(whole, process.extent.begin_ns);
        extend(whole, process.extent.end_ns);
    }
    return whole != kNoExtent ? whole : Interval();
}

void Draft::count(std::string_view what, std::uint64_t amount) {
    for (auto& [known, total] : source.contents) {
        if (known != what) continue;
        total += amount;
        return;
    }
    source.contents.emplace_back(what, amount);
}

void Draft::note_cut(const std::string& file, std::size_t line) {
    if (unfinished.empty()) unfinished = fmt::format("{} is cut off in line {}", file, line);
}

FieldValue field_value_of(std::string_view text) {
    if (const auto whole = parse_number<std::int64_t>(text)) return *whole;
    if (const auto large = parse_number<std::uint64_t>(text)) return *large;
    if (const auto real = parse_number<double>(text); real && std::isfinite(*real)) return *real;
    return text;
}

std::optional<std::int64_t> whole_number(const FieldValue& value) {
    if (const auto* number = std::get_if<std::uint64_t>(&value)) return static_cast<std::int64_t>(*number);
    const auto* number = std::get_if<std::int64_t>(&value);
    return number != nullptr ? std::optional(*number) : std::nullopt;
}

std::string describe(const LimitExceeded& excess) {
    return fmt::format("the limit of {} {} is exceeded", format_count(excess.limit), excess.what);
}

}  // namespace taskscope::import
