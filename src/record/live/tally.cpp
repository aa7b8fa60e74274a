#include "record/live/tally.hpp"

#include <taskscope/runtime.h>

#include "inproc/wire/folds.hpp"
#include "inproc/wire/message_records.hpp"

namespace taskscope::live {
namespace {

using wire::RecordType;

constexpr std::size_t kWholesPerGeneration = 1 << 16;
constexpr Ns kLongestWaitForSubmissionNs = 10'000'000'000;
constexpr double kLongestSpanNs = 1e17;

wire::Word kind_of(wire::Word submission) { return submission % 8; }

// Flops that are unknown are NaN here, which spreads to every sum that has them.
void add_to(std::optional<double>& sum, const std::optional<double>& more) {
    if (more) sum = sum.value_or(0) + *more;
}

double flops_from(std::uint64_t stated) { return stated == wire::kUnknownFlops ? NAN : static_cast<double>(stated); }

}  // namespace

Ns Tally::span_ns(wire::Tick from, wire::Tick to) const {
    return to > from ? static_cast<Ns>(std::min(static_cast<double>(to - from) * ns_per_tick_ + 0.5, kLongestSpanNs))
                     : 0;
}

void Tally::add(std::uint32_t id, wire::Tick first_tick, std::uint64_t first_task_sequence,
                std::span<const wire::Word> words) {
    wire::RecordCursor cursor(words, first_tick);
    wire::Record record;
    while (id == wire::kDefinitionStream && cursor.next(record)) {
        if (record.type == RecordType::Runtime && (record.payload[4] & TASKSCOPE_RUNTIME_REPORTS_SLEEP) != 0)
            reports_sleep_ = true;
    }
    if (!wire::is_thread_stream(id)) return;
    Stream& stream = streams_[id];
    stream.next_task = wire::task_id(id, wire::task_sequence(first_task_sequence));
    bool ended = false;
    while (cursor.next(record)) {
        if (wire::is_timed(record.type)) advance(stream, cursor.tick());
        apply(id, stream, record);
        ended = record.type == RecordType::ThreadEnd;
    }
    if (ended) streams_.erase(id);
}

void Tally::advance(Stream& stream, wire::Tick tick) {
    Frame* top = stream.frames.empty() ? nullptr : &stream.frames.back();
    const Doing doing = top != nullptr ? top->doing : Doing::Nothing;
    if (doing == Doing::Task) top->work.own_ns += span_ns(stream.tick, tick);
    stream.tick = std::max(stream.tick, tick);
    WorkerTotals* worker = stream.worker;
    if (worker == nullptr) return;
    const Ns elapsed_ns = span_ns(worker->end_tick, tick);
    worker->end_tick = std::max(worker->end_tick, tick);
    const bool idle = doing == Doing::Waiting || (doing == Doing::Nothing && stream.dedicated);
    if (doing == Doing::Task || doing == Doing::Assisting || !stream.launched.empty()) {
        worker->executing_ns += elapsed_ns;
    } else if (doing == Doing::Sleeping || (idle && !reports_sleep_)) {
        worker->sleeping_ns += elapsed_ns;
    }
}

void Tally::apply(std::uint32_t id, Stream& stream, const wire::Record& record) {
    const std::span<const wire::Word> word = record.payload;
    wire::FieldReader fields(word);
    follow_calls(stream, record);
    switch (record.type) {
        case RecordType::TaskSubmit: return submit(stream, word[0]);
        case RecordType::TaskBegin: return begin_task(id, stream, record.wide(0));
        case RecordType::PartBegin:
            tasks_[stream.next_task].whole = record.wide(0);
            return begin_task(id, stream, stream.next_task++);
        case RecordType::TaskEnd: return leave_task(stream, true);
        case RecordType::TaskSuspend: return leave_task(stream, false);
        case RecordType::TaskLaunch:
            become_worker(id, stream);
            if (record.wide(0) != 0) stream.launched[record.wide(0)] = stream.tick;
            return;
        case RecordType::TaskComplete: return complete_task(stream, record.wide(0));
        case RecordType::TaskAttribute:
            if (record.argument == TASKSCOPE_ATTRIBUTE_FLOPS && stream.last_submitted != 0)
                submitted_[stream.last_submitted].stated_flops = static_cast<double>(record.wide(0));
            return;
        case RecordType::RuntimeEnter: return stream.frames.push_back({Doing::Runtime});
        case RecordType::WaitBegin: return stream.frames.push_back({Doing::Waiting});
        case RecordType::StateBegin:
            if (word[0] == TASKSCOPE_STATE_ASSISTING) return stream.frames.push_back({Doing::Assisting});
            return stream.frames.push_back({word[0] == TASKSCOPE_STATE_SLEEPING ? Doing::Sleeping : Doing::Other});
        case RecordType::RuntimeLeave:
        case RecordType::WaitEnd:
        case RecordType::StateEnd:
            if (!stream.frames.empty() && stream.frames.back().task == 0) stream.frames.pop_back();
            return;
        case RecordType::RegionBegin: return stream.regions.push_back({word[0], stream.tick});
        case RecordType::CallBegin:
            if (word.size() < 8) return;
            return stream.regions.push_back({word[0], stream.tick, {0, flops_from(record.wide(4)), record.wide(6)}});
        case RecordType::RegionEnd: return end_region(stream);
        case RecordType::Extension:
            if (record.is(wire::ExtensionKind::CallFailed) && !stream.regions.empty())
                stream.regions.back().work = {0, 0, 0};
            [[fallthrough]];
        case RecordType::TimedExtension: return add_fold(stream, record);
        case RecordType::MonitorRun: {
            const wire::Word name = fields.word();
            return count(Subject::Region, name, {span_ns(fields.wide(), stream.tick)});
        }
        case RecordType::TransferBegin:
            ++statistics_.transfer_count;
            statistics_.transfer_bytes += word.size() >= 8 ? record.wide(6) : 0;
            return;
        case RecordType::ThreadBegin: stream.system_id = word[0]; return;
        case RecordType::WorkerBegin:
            become_worker(id, stream);
            stream.worker->id = word[0];
            stream.worker->name = word[1];
            stream.worker->kind = word[2];
            stream.worker->memory_node = word[3];
            stream.dedicated = word[4] != 0;
            return;
        case RecordType::WorkerEnd: stream.worker = nullptr; return;
        case RecordType::Lost: lost_records_ += record.wide(0); [[fallthrough]];
        case RecordType::Skipped:
            stream.frames.clear();
            stream.regions.clear();
            stream.launched.clear();
            stream.last_submitted = 0;
            return;
        default: return;
    }
}

void Tally::follow_calls(Stream& stream, const wire::Record& record) {
    wire::FieldReader fields(record.payload);
    if (record.type == wire::message::kBlockedBegin) {
        stream.call = {.name = fields.word(), .since = stream.tick};
    } else if (record.type == wire::message::kBlockedEnd || record.type == wire::message::kEarlierBlockedEnd) {
        stream.call.reset();
    } else if (stream.call && record.is(wire::ExtensionKind::CallSite) && record.payload.size() >= 2) {
        stream.call->site = record.payload[1];
    } else if (stream.call && record.is(wire::ExtensionKind::Awaited) && record.payload.size() >= 3) {
        stream.call->peer = static_cast<std::int32_t>(record.payload[1]);
        stream.call->tag = static_cast<std::int32_t>(record.payload[2]);
    }
}

std::optional<OpenCall> Tally::open_call() const {
    std::optional<OpenCall> latest;
    for (const auto& [id, stream] : streams_) {
        if (stream.call && (!latest || latest->since < stream.call->since)) latest = stream.call;
    }
    return latest;
}

void Tally::submit(Stream& stream, wire::Word submission) {
    const std::uint64_t task = stream.next_task++;
    const wire::Word kind = kind_of(submission);
    const bool has_body =
        kind == TASKSCOPE_TASK_EXPLICIT || kind == TASKSCOPE_TASK_HELPER || kind == TASKSCOPE_TASK_CALLBACK;
    stream.last_submitted = has_body ? task : 0;
    if (has_body) submitted_[task] = {submission, 0};
    if (kind == TASKSCOPE_TASK_TEAM || kind == TASKSCOPE_TASK_BATCH) wholes_[task] = {submission};
    if ((submission & TASKSCOPE_SUBMIT_ENTERS_RUNTIME) != 0) stream.frames.push_back({Doing::Runtime});
}

void Tally::become_worker(std::uint32_t id, Stream& stream) {
    if (stream.worker != nullptr) return;
    const WorkerTotals fresh{.system_id = stream.system_id, .id = stream.system_id, .begin_tick = stream.tick};
    stream.worker = &statistics_.workers.try_emplace(id, fresh).first->second;
    stream.worker->end_tick = stream.tick;
}

void Tally::begin_task(std::uint32_t id, Stream& stream, std::uint64_t task) {
    const auto own = task == stream.last_submitted ? submitted_.find(task) : submitted_.end();
    if (own == submitted_.end() || kind_of(own->second.submission) != TASKSCOPE_TASK_CALLBACK)
        become_worker(id, stream);
    // A task that is in no trace still takes a place on the stack.
    constexpr std::uint64_t kUnrecorded = wire::task_id(wire::kUnrecordedStream, 0);
    stream.frames.push_back({task != 0 ? Doing::Task : Doing::Other, task != 0 ? task : kUnrecorded});
}

void Tally::leave_task(Stream& stream, bool finished) {
    while (!stream.frames.empty() && stream.frames.back().task == 0) stream.frames.pop_back();
    if (stream.frames.empty()) return;
    const Frame frame = stream.frames.back();
    stream.frames.pop_back();
    if (frame.doing != Doing::Task) return;
    Work& work = tasks_[frame.task].work;
    work.own_ns += frame.work.own_ns;
    add_to(work.flops, frame.work.flops);
    add_to(work.bytes, frame.work.bytes);
    if (finished) ended_.push_back({frame.task, stream.tick, stream.worker});
}

void Tally::complete_task(Stream& stream, std::uint64_t task) {
    const auto launched = stream.launched.find(task);
    if (launched == stream.launched.end()) return;
    tasks_[task].work.own_ns = span_ns(launched->second, stream.tick);
    ended_.push_back({task, stream.tick, stream.worker});
    stream.launched.erase(launched);
}

void Tally::end_region(Stream& stream) {
    if (stream.regions.empty()) return;
    OpenRegion region = stream.regions.back();
    stream.regions.pop_back();
    region.work.own_ns = span_ns(region.begin, stream.tick);
    count(Subject::Region, region.name, region.work);
    if (std::any_of(stream.regions.begin(), stream.regions.end(),
                    [&](const OpenRegion& outer) { return outer.name == region.name; }))
        statistics_.names[{Subject::Region, region.name}].durations.discount(region.work.own_ns);
    credit_to_task(stream, region.work);
}

void Tally::credit_to_task(Stream& stream, const Work& call) {
    const bool inside_a_call = !stream.regions.empty() && stream.regions.back().work.flops.value_or(0) != 0;
    if (stream.frames.empty() || inside_a_call) return;
    add_to(stream.frames.back().work.flops, call.flops);
    add_to(stream.frames.back().work.bytes, call.bytes);
}

void Tally::add_fold(Stream& stream, const wire::Record& record) {
    if (const auto calls = wire::extension<wire::FoldedCalls>(record); calls && calls->count > 0) {
        const auto ticks = static_cast<wire::Tick>(calls->ticks > 0 && calls->ticks < 1e15 ? calls->ticks : 0);
        const Work work{span_ns(0, ticks), flops_from(calls->flops), static_cast<double>(calls->bytes)};
        count(Subject::Region, calls->name, work, std::uint64_t{calls->count});
        credit_to_task(stream, work);
    } else if (const auto team = wire::extension<wire::FoldedTeam>(record); team && team->executions > 1) {
        if (auto whole = wholes_.find(stream.next_task - 1); whole != wholes_.end())
            whole.value().folded_executions = team->executions;
    }
}

void Tally::count(Subject subject, wire::Word name, const Work& work, std::uint64_t folded) {
    NameTotals& totals = statistics_.names[{subject, name}];
    folded > 0 ? totals.durations.add_folded(folded, work.own_ns) : totals.durations.add(work.own_ns);
    add_to(totals.flops, work.flops);
    add_to(totals.bytes, work.bytes);
}

std::optional<wire::Word> Tally::submission_of(std::uint64_t id) const {
    if (const auto submitted = submitted_.find(id); submitted != submitted_.end()) return submitted->second.submission;
    const Whole* whole = whole_of(id);
    return whole != nullptr ? std::optional(whole->submission) : std::nullopt;
}

const Tally::Whole* Tally::whole_of(std::uint64_t part) const {
    const auto task = tasks_.find(part);
    if (task == tasks_.end() || task->second.whole == 0) return nullptr;
    for (const Wholes* wholes : {&wholes_, &older_wholes_}) {
        if (const auto whole = wholes->find(task->second.whole); whole != wholes->end()) return &whole->second;
    }
    return nullptr;
}

void Tally::settle(wire::Tick until) {
    std::erase_if(ended_, [&](const Ended& ended) {
        const auto task = ended.tick < until ? tasks_.find(ended.task) : tasks_.end();
        if (task == tasks_.end()) return ended.tick < until;
        const std::optional<wire::Word> submission = submission_of(ended.task);
        if (!submission && span_ns(ended.tick, until) < kLongestWaitForSubmissionNs) return false;
        const wire::Word kind = kind_of(submission.value_or(TASKSCOPE_TASK_EXPLICIT));
        Work work = task->second.work;
        if (const auto submitted = submitted_.find(ended.task); submitted != submitted_.end()) {
            if (submitted->second.stated_flops > 0) work.flops = submitted->second.stated_flops;
            submitted_.erase(submitted);
        }
        const Whole* whole = whole_of(ended.task);
        tasks_.erase(task);
        if (kind == TASKSCOPE_TASK_HELPER || kind == TASKSCOPE_TASK_CALLBACK) return true;
        count(kind == TASKSCOPE_TASK_TEAM ? Subject::ParallelRegion : Subject::Kernel,
              submission.value_or(0) >> wire::kSubmitFlagBits, work, whole != nullptr ? whole->folded_executions : 0);
        if (kind != TASKSCOPE_TASK_TEAM && ended.worker != nullptr) ++ended.worker->tasks;
        return true;
    });
    if (wholes_.size() >= kWholesPerGeneration) older_wholes_ = std::exchange(wholes_, {});
}

const Statistics& Tally::as_of(wire::Tick now) {
    for (auto& [id, stream] : streams_) {
        if (stream.worker == nullptr) continue;
        // The stream's own clock stays, so that a task's length is not rounded to the times of looking.
        Stream looked_at{
            .tick = now, .dedicated = stream.dedicated, .worker = stream.worker, .launched = stream.launched};
        if (!stream.frames.empty()) looked_at.frames.push_back(stream.frames.back());
        advance(looked_at, now);
        const bool in_task = !stream.frames.empty() && stream.frames.back().doing == Doing::Task;
        stream.worker->running =
            in_task ? submission_of(stream.frames.back().task).value_or(0) >> wire::kSubmitFlagBits : 0;
    }
    return statistics_;
}

}  // namespace taskscope::live
