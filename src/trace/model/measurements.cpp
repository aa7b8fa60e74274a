#include "trace/model/measurements.hpp"

#include <fmt/format.h>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "trace/model/library_calls.hpp"
#include "trace/model/selective_recording.hpp"

namespace taskscope {
namespace {

template <typename T>
T load(std::string_view bytes) {
    T value{};
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    return value;
}

FieldValue read_field(std::string_view payload, FieldType type, PayloadLayout::Place place) {
    const std::string_view bytes = payload.substr(std::min<std::size_t>(place.offset, payload.size()),
                                                  place.bytes > 0 ? place.bytes : payload.size());
    const unsigned unused_bits = 64 - 8 * std::clamp(place.bytes, 1U, 8U);
    switch (type) {
        case FieldType::Signed: return load<std::int64_t>(bytes) << unused_bits >> unused_bits;
        case FieldType::Unsigned: return load<std::uint64_t>(bytes);
        case FieldType::Real: return place.bytes == sizeof(float) ? double{load<float>(bytes)} : load<double>(bytes);
        case FieldType::Text: break;
    }
    return bytes.substr(0, bytes.find('\0'));
}

void merge_payloads(MeasurementFacts& facts, TaskFields& fields) {
    std::vector<FieldValue> values;
    for (const auto& [task, size, layout, offset] : facts.payloads) {
        const std::vector<Field>& declared = fields.classes()[layout->task_class].fields;
        values.clear();
        for (std::size_t i = 0; i < declared.size(); ++i)
            values.push_back(
                read_field({facts.payload_bytes.data() + offset, size}, declared[i].type, layout->places[i]));
        fields.set(task, layout->task_class, values);
    }
    facts.payloads = decltype(facts.payloads)();
    facts.payload_bytes = decltype(facts.payload_bytes)();
}

void merge_task_counts(const MeasurementFacts& facts, Process& process) {
    auto& columns = process.measurements.task_counts;
    for (const auto& [task, count] : facts.task_counts) {
        columns.resize(process.measurements.events.size());
        auto& column = columns[count.event];
        if (column.empty()) column.assign(process.tasks.size(), kNotAsked);
        std::int64_t& sum = column[task];
        sum = sum == kUncounted || count.count == kUncounted
                  ? kUncounted
                  : std::min(std::max<std::int64_t>(sum, 0) + count.count, INT64_MAX / 2);
    }
}

// A parent may have a later row than its child, so each task looks up its line of ancestors, once.
void inherit(TaskAttribute& attribute, const TaskTable& tasks) {
    if (!attribute.used()) return;
    Column<TaskId, std::uint8_t> settled(tasks.size(), 0);
    std::vector<TaskId> line;
    for (const TaskId task : tasks.ids()) {
        TaskId ancestor = task;
        for (; ancestor && settled[ancestor] == 0 && !attribute[ancestor]; ancestor = tasks.parent[ancestor]) {
            settled[ancestor] = 1;
            line.push_back(ancestor);
        }
        if (const auto value = ancestor ? attribute[ancestor] : std::nullopt) {
            for (const TaskId heir : line) attribute.set(heir, *value, tasks.size());
        }
        line.clear();
    }
}

}  // namespace

std::string CallShape::size_text() const {
    const auto used =
        std::find_if(sizes.rbegin(), sizes.rend() - 1, [](std::uint32_t size) { return size != 0; }).base();
    return fmt::to_string(fmt::join(sizes.begin(), used, "x"));
}

void merge_measurements(std::span<ThreadFacts* const> threads, Process& process) {
    std::vector<MeasurementFacts::Switched> switches;
    std::uint64_t refused_payloads = 0;
    bool marked = false;
    for (const ThreadId id : process.threads.ids()) {
        MeasurementFacts& facts = threads[id.value]->measurements;
        process.measurements.loops.append(std::exchange(facts.loops, {}), process.threads[id].strands);
        merge_payloads(facts, process.fields);
        merge_task_counts(facts, process);
        switches.insert(switches.end(), facts.switches.begin(), facts.switches.end());
        refused_payloads += facts.refused_payloads;
        process.measurements.folded_teams.merge(facts.folded_teams);
        marked = marked || facts.marked;
    }
    if (refused_payloads > 0)
        process.health.warnings.push_back(count_of(refused_payloads, "payload") +
                                          " over the limit of 16 KiB were refused; their tasks have no fields");
    if (marked) inherit(process.tasks.sequence, process.tasks);
    if (marked) inherit(process.tasks.iteration, process.tasks);
    process.measurements.folded =
        std::any_of(process.threads.begin(), process.threads.end(), [](const Thread& t) { return !t.folds.empty(); });
    name_inline_tasks(process);
    apply_selective_recording(process, std::move(switches));
    for (Thread& thread : process.threads) show_monitors_as_regions(thread);
}

}  // namespace taskscope
