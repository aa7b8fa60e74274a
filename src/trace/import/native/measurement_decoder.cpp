#include "trace/import/native/measurement_decoder.hpp"

#include <taskscope/runtime.h>

#include "inproc/wire/loop_records.hpp"
#include "trace/import/native/loop_decoder.hpp"
#include "trace/import/native/thread_decoder.hpp"

namespace taskscope::native {
namespace {

using wire::RecordType;

// Keeps sums of damaged figures inside 64 bits.
std::int64_t bounded(std::uint64_t figure) {
    return static_cast<std::int64_t>(std::min(figure, std::uint64_t{1} << 60));
}

std::int64_t flops_from(std::uint64_t stated) { return stated == wire::kUnknownFlops ? -1 : bounded(stated); }

std::int64_t read_count(wire::FieldReader& fields) {
    const std::uint64_t count = fields.wide();
    return static_cast<std::int64_t>(count) < 0 ? kUncounted : bounded(count);
}

}  // namespace

bool MeasurementDecoder::apply(const wire::Record& record) {
    wire::FieldReader fields(record.payload);
    switch (record.type) {
        case RecordType::CallBegin: {
            const LabelId name = metadata_.label(fields.word());
            builder_.begin_call(
                name,
                {{fields.word(), fields.word(), fields.word()}, flops_from(fields.wide()), bounded(fields.wide())});
            return true;
        }
        case RecordType::Switch: {
            const auto status = static_cast<wire::Switch>(fields.word());
            facts_.switches.push_back(
                {status == wire::Switch::OffSinceStart ? 0 : builder_.now_ns(), status == wire::Switch::On});
            return true;
        }
        case RecordType::Skipped: builder_.skip_records(); return true;
        case RecordType::Mark: mark(record); return true;
        case RecordType::Payload: add_payload(record); return true;
        case RecordType::PayloadRefused: ++facts_.refused_payloads; return true;
        case RecordType::MonitorRun: add_monitor_run(fields); return true;
        case RecordType::TaskEvents: add_task_events(fields); return true;
        case RecordType::Extension:
        case RecordType::TimedExtension: return extend(record);
        default: return false;
    }
}

bool MeasurementDecoder::extend(const wire::Record& record) {
    if (const auto calls = wire::extension<wire::FoldedCalls>(record); calls && calls->count > 0) {
        const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(calls->count, UINT32_MAX));
        const auto ticks = static_cast<wire::Tick>(calls->ticks > 0 && calls->ticks < 1e15 ? calls->ticks : 0);
        folded_calls_ += count;
        builder_.add_folded_calls(
            {.name = metadata_.label(calls->name), .count = count, .estimated_ns = metadata_.clock.span_ns(ticks)},
            {{calls->sizes[0], calls->sizes[1], calls->sizes[2]}, flops_from(calls->flops), bounded(calls->bytes)});
    } else if (const auto fold = wire::extension<wire::Fold>(record)) {
        BigVector<Interval>& folds = builder_.facts().thread.folds;
        const Ns begin_ns = std::max(builder_.now_ns(), folds.empty() ? 0 : folds.back().end_ns);
        folds.push_back({begin_ns, std::max(begin_ns, metadata_.clock.time_ns(fold->end_tick))});
        folded_events_ += fold->timed_records;
    } else if (const auto team = wire::extension<wire::FoldedTeam>(record); team && team->executions > 1) {
        builder_.fold_team(team->executions);
    } else if (record.is(wire::ExtensionKind::IterationBegin) && record.payload.size() >= 3) {
        builder_.begin_iteration(static_cast<std::int64_t>(record.wide(1)));
    } else if (record.is(wire::ExtensionKind::CallFailed) && record.payload.size() >= 2) {
        withdraw_flops(metadata_.label(record.payload[1]));
    } else {
        // A request for iterations passes through the adapter as a folded call does.
        if (const auto loop = wire::extension<wire::LoopShare>(record))
            folded_calls_ += std::min(std::uint64_t{loop->requests}, std::uint64_t{UINT32_MAX});
        return decode_loop_record(record, metadata_, builder_);
    }
    return true;
}

void MeasurementDecoder::withdraw_flops(LabelId name) {
    Thread& thread = builder_.facts().thread;
    for (std::size_t i = std::min(thread.calls.size(), thread.regions.size()); i-- > 0;) {
        if (thread.regions[i].name != name) continue;
        ShapeId& shape = thread.calls[i].shape;
        if (!shape) return;
        const CallShape failed{thread.shapes[shape].sizes};
        if (thread.shapes[ShapeId(thread.shapes.size() - 1)] != failed) thread.shapes.push_back(failed);
        shape = ShapeId(thread.shapes.size() - 1);
        return;
    }
}

// In reads of the clock, as docs/benchmarks.md measures them: an event takes one, and a quarter more in its adapter.
Ns MeasurementDecoder::recording_ns(std::uint64_t logged_events) const {
    constexpr double kReadsPerEvent = 1.25;
    constexpr double kReadsPerFoldedCall = 1;
    const double reads = kReadsPerEvent * static_cast<double>(logged_events + folded_events_) +
                         kReadsPerFoldedCall * static_cast<double>(folded_calls_);
    return metadata_.clock_read_ns > 0 ? static_cast<Ns>(std::min(reads * metadata_.clock_read_ns, 1e17)) : kUnobserved;
}

void MeasurementDecoder::mark(const wire::Record& record) {
    const std::pair key(builder_.current_task(),
                        record.argument == TASKSCOPE_ATTRIBUTE_ITERATION ? Attribute::Iteration : Attribute::Sequence);
    const auto value = static_cast<std::int64_t>(record.wide(0));
    facts_.marked = true;
    marks_.erase(key);
    if (value >= 0) marks_[key] = value;
}

void MeasurementDecoder::apply_marks() {
    for (const Attribute attribute : {Attribute::Iteration, Attribute::Sequence}) {
        if (const auto mark = marks_.find({builder_.current_task(), attribute}); mark != marks_.end())
            builder_.set(attribute, mark->second);
    }
}

void MeasurementDecoder::add_payload(const wire::Record& record) {
    const bool of_running = (record.argument & wire::kPayloadOfRunningTask) != 0;
    const TaskId task = of_running ? builder_.current_task() : builder_.last_ended_task();
    const auto layout = metadata_.layouts.find(record.argument & ~wire::kPayloadOfRunningTask);
    if (!task || layout == metadata_.layouts.end()) return;
    facts_.payloads.push_back(
        {task, static_cast<std::uint32_t>(record.payload.size_bytes()), &layout->second, facts_.payload_bytes.size()});
    const auto* bytes = reinterpret_cast<const char*>(record.payload.data());
    facts_.payload_bytes.insert(facts_.payload_bytes.end(), bytes, bytes + record.payload.size_bytes());
}

void MeasurementDecoder::add_monitor_run(wire::FieldReader fields) {
    Thread& thread = builder_.facts().thread;
    const LabelId name = metadata_.label(fields.word());
    const Ns end_ns = builder_.now_ns();
    const Ns begin_ns =
        std::clamp(metadata_.clock.time_ns(fields.wide()), std::min(thread.lifetime.begin_ns, end_ns), end_ns);
    MonitorRun run{
        {begin_ns, end_ns}, name, read_count(fields), static_cast<std::uint32_t>(thread.monitor_counts.size())};
    while (!fields.rest().empty()) {
        const EventCount count{fields.word(), read_count(fields)};
        if (count.event >= metadata_.event_count) continue;
        thread.monitor_counts.push_back(count);
        ++run.count_count;
    }
    thread.monitor_runs.push_back(run);
}

void MeasurementDecoder::add_task_events(wire::FieldReader fields) {
    const TaskId task = row_(fields.wide());
    while (task && !fields.rest().empty()) {
        const EventCount count{fields.word(), read_count(fields)};
        if (count.event < metadata_.event_count) facts_.task_counts.push_back({task, count});
    }
}

}  // namespace taskscope::native
