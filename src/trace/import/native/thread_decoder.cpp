#include "trace/import/native/thread_decoder.hpp"

#include <fmt/core.h>
#include <taskscope/runtime.h>
#include <array>
#include <utility>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "trace/import/native/lock_decoder.hpp"
#include "trace/import/native/measurement_decoder.hpp"
#include "trace/import/native/message_decoder.hpp"

namespace taskscope::native {
namespace {

using wire::RecordType;

constexpr std::array kSubmittedKinds{TaskKind::Explicit, TaskKind::Control, TaskKind::Probe,    TaskKind::Helper,
                                     TaskKind::Team,     TaskKind::Batch,   TaskKind::Callback, TaskKind::Control};

// The model's enumerations start with the values of the C API.
template <typename Enum>
Enum known_or(wire::Word value, Enum last_known, Enum otherwise) {
    return value <= static_cast<wire::Word>(last_known) ? static_cast<Enum>(value) : otherwise;
}

class ThreadDecoder {
public:
    ThreadDecoder(const ThreadSource& source, std::uint32_t stream, ThreadBuilder& builder)
        : source_(source),
          metadata_(source.metadata),
          row_(source.numbering),
          stream_(stream),
          builder_(builder),
          facts_(builder.facts()),
          measurements_(metadata_, row_, builder) {
        if (metadata_.selective) builder.expect_unrecorded_tasks();
    }

    DecodedThread decode(const StreamPart& part, ThreadScript* script) {
        script_ = script;
        const std::span<const Frame> frames = part.frames;
        if (source_.after) resume(part);
        reserve_for(frames);
        FrameDecoder decoder(source_.file);
        FrameBatch current;
        FrameBatch next;
        current.unpack(frames, decoder);
        for (std::span<const Frame> rest = frames; !rest.empty(); std::swap(current, next)) {
            const std::span<const Frame> batch = rest.first(current.size());
            const auto apply = [&] {
                for (std::size_t i = 0; i < batch.size(); ++i) apply_frame(batch[i], current[i]);
            };
            rest = rest.subspan(batch.size());
            if (rest.empty()) {
                apply();
                break;
            }
            // A free core prepares the next batch meanwhile: often one thread has made most of the records.
            in_parallel(apply, [&] { next.unpack(rest, decoder); });
        }
        if (script_ != nullptr) script_->play_until(kNever, builder_);
        facts_.health.recording_ns = measurements_.recording_ns(timed_records_);
        return result_;
    }

private:
    void resume(const StreamPart& part) {
        skipping_ = true;
        offset_words_ = part.frames.front().header.offset_words;
        for (const auto& [type, argument, tick, payload] : part.prelude) {
            const wire::Record record{type, argument, payload};
            wire::is_timed(type) ? apply_timed(record, 0) : apply_untimed(record);
            if (type == RecordType::RegionBegin || type == RecordType::CallBegin)
                facts_.thread.regions.back().interval.begin_ns = metadata_.clock.signed_time_ns(tick);
        }
    }

    // Room that stays untouched costs nothing, and growing costs a copy.
    void reserve_for(std::span<const Frame> frames) {
        std::size_t words = 0;
        for (const Frame& frame : frames) words += frame.header.raw_bytes / sizeof(wire::Word);
        if (frames.size() < 4) return;
        facts_.strands.reserve(words / 2);
        facts_.waits.reserve(words / 4);
        facts_.accesses.reserve(words / 2);
        facts_.readied.reserve(words / 3);
        facts_.attributes.reserve(words / 3);
        facts_.thread.regions.reserve(words / 8);
    }

    void apply_frame(const Frame& frame, std::span<const wire::Word> words) {
        const wire::FrameHeader& header = frame.header;
        if (header.offset_words < offset_words_) return;
        if (header.offset_words > offset_words_) lose(header.first_tick, "lacks a frame before the one", frame);
        offset_words_ = header.offset_words + header.raw_bytes / sizeof(wire::Word);
        if (words.empty()) {
            lose(header.last_tick, "fails its checksum in the frame", frame);
        } else if (!decode_frame(header, words)) {
            lose(header.last_tick, "has a torn record in the frame", frame);
        }
    }

    void lose(wire::Tick until, std::string_view what, const Frame& frame) {
        builder_.lose_until(
            metadata_.clock.time_ns(until),
            fmt::format("{} {} at byte {}", source_.path, what, frame.payload_offset - sizeof(wire::FrameHeader)));
    }

    bool decode_frame(const wire::FrameHeader& header, std::span<const wire::Word> words) {
        // Only rows that the numbering gave to this very frame may be written.
        const std::uint64_t first_id = wire::task_id(stream_, wire::task_sequence(header.first_task_sequence));
        const TaskId first = first_id >= next_id_ ? row_(first_id) : TaskId();
        new_tasks_ = first ? IdRange<TaskId>{first, first + header.task_count} : IdRange<TaskId>{};
        next_id_ = std::max(next_id_, first_id + header.task_count);
        wire::RecordCursor cursor(words, header.first_tick);
        for (wire::Record record; cursor.next(record);) {
            if (wire::creates_task(record.type) && new_tasks_.empty()) return false;
            if (finished_ || (finished_ = cursor.tick() > until_)) return true;
            if (skipping_ && (skipping_ = cursor.tick() <= source_.after.value_or(0))) {
                if (wire::creates_task(record.type)) take_new_task();
                continue;
            }
            if (wire::is_timed(record.type)) {
                apply_timed(record, metadata_.clock.time_ns(cursor.tick()));
            } else {
                apply_untimed(record);
            }
        }
        return cursor.words_left() == 0;
    }

    TaskId take_new_task() { return std::exchange(new_tasks_.first, new_tasks_.first + 1); }

    void submit(wire::Word packed) {
        const auto has = [&](wire::Word flag) { return (packed & flag) != 0; };
        std::uint8_t flags = 0;
        if (has(TASKSCOPE_SUBMIT_UNDEFERRED)) flags |= task_flag::kUndeferred;
        if (has(TASKSCOPE_SUBMIT_SIBLING_DATA)) flags |= task_flag::kSiblingData;
        if (has(TASKSCOPE_SUBMIT_ENTERS_RUNTIME)) builder_.enter_runtime();
        builder_.submit(take_new_task(), metadata_.label(packed >> wire::kSubmitFlagBits), kSubmittedKinds[packed % 8],
                        flags);
        measurements_.mark_submitted();
    }

    void apply_timed(const wire::Record& record, Ns now_ns) {
        const std::span<const wire::Word> word = record.payload;
        ++timed_records_;
        if (script_ != nullptr && record.type != RecordType::ThreadBegin) script_->play_until(now_ns, builder_);
        if (record.type == RecordType::Lost) {
            result_.reported_losses += record.wide(0);
            // A loss that comes first in a stream began at any time before it.
            const bool from_the_start = timed_records_ <= 2;
            const std::string why =
                fmt::format("{} records were dropped, because the recorder's pool {}", format_count(record.wide(0)),
                            from_the_start ? "could not be reached" : "stayed full");
            if (from_the_start) facts_.health.note_gap(0, why);
            return builder_.lose_until(now_ns, why);
        }
        if (record.type == RecordType::Stall) {
            const Ns stalled_ns = metadata_.clock.span_ns(record.wide(0));
            facts_.health.stalled_ns += stalled_ns;
            builder_.at(std::max(builder_.now_ns(), now_ns - stalled_ns)).enter_runtime();
            return builder_.at(now_ns).leave_runtime();
        }
        if (record.type == RecordType::TimedExtension && decode_lock_record(record, now_ns, metadata_, builder_))
            return;
        builder_.at(now_ns);
        switch (record.type) {
            case RecordType::TaskSubmit: return submit(word[0]);
            case RecordType::TaskReady: return builder_.ready(row_(record.wide(0)));
            case RecordType::TaskBegin: return builder_.begin_task(row_(record.wide(0)));
            case RecordType::PartBegin: return builder_.begin_part(take_new_task(), row_(record.wide(0)));
            case RecordType::TaskLaunch: return builder_.launch_task(row_(record.wide(0)));
            case RecordType::TaskComplete: return builder_.complete_task(row_(record.wide(0)));
            case RecordType::TaskEnd: return builder_.end_task();
            case RecordType::TaskSuspend: return builder_.suspend_task();
            case RecordType::TaskRelease: return builder_.release(row_(record.wide(0)));
            case RecordType::RuntimeEnter: return builder_.enter_runtime();
            case RecordType::RuntimeLeave: return builder_.leave_runtime();
            case RecordType::WaitBegin:
                return builder_.begin_wait(known_or(word[0], WaitKind::Throttle, WaitKind::Tasks));
            case RecordType::WaitEnd: return builder_.end_wait();
            case RecordType::StateBegin:
                return builder_.begin_state(known_or(word[0], StateKind::Assisting, StateKind::Unknown));
            case RecordType::StateEnd: return builder_.end_state();
            case RecordType::RegionBegin: return builder_.begin_region(metadata_.label(word[0]));
            case RecordType::RegionEnd: return builder_.end_region();
            case RecordType::ThreadBegin: return builder_.begin_thread(word[0], word[1] != 0);
            case RecordType::ThreadEnd: result_.ended = true; return builder_.end_thread();
            case RecordType::WorkerBegin:
                return builder_.begin_worker(
                    {word[0], metadata_.text(word[1]), metadata_.text(word[2]), word[3], word[4] != 0});
            case RecordType::WorkerEnd: return builder_.end_worker();
            default: return note_timed_fact(record, builder_.now_ns());
        }
    }

    void note_timed_fact(const wire::Record& record, Ns now_ns) {
        const std::span<const wire::Word> word = record.payload;
        wire::FieldReader fields(word);
        switch (record.type) {
            case RecordType::Counter:
                return facts_.counters.push_back(
                    {now_ns, metadata_.label(word[0]), std::bit_cast<double>(record.wide(1))});
            case RecordType::TagForget: return facts_.tags_forgotten.push_back({{word[0], record.wide(1)}, now_ns});
            case RecordType::TagDepends:
                return facts_.tag_depends.push_back({{word[0] & 0xFF, record.wide(1)},
                                                     {word[0] & 0xFF, record.wide(3)},
                                                     now_ns,
                                                     word[0] >> 8 == TASKSCOPE_EDGE_END});
            case RecordType::TransferBegin:
                return facts_.transfer_events.push_back(
                    {fields.wide(), now_ns, true, fields.wide(), fields.word(), fields.word(), fields.wide()});
            case RecordType::TransferEnd: return facts_.transfer_events.push_back({record.wide(0), now_ns, false});
            default: return apply_other(record);
        }
    }

    void apply_untimed(const wire::Record& record) {
        switch (record.type) {
            case RecordType::Access32: return access(record.payload[0], record.argument);
            case RecordType::Access64: return access(record.wide(0), record.argument);
            case RecordType::TaskAttribute:
                if (record.argument == TASKSCOPE_ATTRIBUTE_PARENT) return builder_.set_parent(row_(record.wide(0)));
                if (record.argument > TASKSCOPE_ATTRIBUTE_WORKER) return;
                return builder_.set(static_cast<Attribute>(record.argument), static_cast<std::int64_t>(record.wide(0)));
            case RecordType::DataSize: return facts_.data_sizes.push_back({record.wide(0), record.wide(2)});
            case RecordType::GroupBegin: return builder_.begin_group();
            case RecordType::TaskAlone: return builder_.mark_alone();
            case RecordType::WaitForTask: return builder_.wait_for(row_(record.wide(0)));
            case RecordType::WaitForTag: return builder_.wait_for(Tag{record.argument, record.wide(0)});
            case RecordType::TaskDepends:
                if (!row_(record.wide(0)) || !row_(record.wide(2))) return;
                return facts_.depends.push_back({row_(record.wide(0)), row_(record.wide(2))});
            case RecordType::TaskTag:
                if (!row_(record.wide(0))) return;
                return facts_.tagged.push_back({{record.argument, record.wide(2)}, row_(record.wide(0))});
            case RecordType::ThreadUsage: return facts_.usage.push_back(read_usage(wire::FieldReader(record.payload)));
            default: return apply_other(record);
        }
    }

    void access(std::uint64_t key, wire::Word mode) {
        if (mode == TASKSCOPE_ACCESS_EVERYTHING) return builder_.access_everything();
        builder_.access(key, known_or(mode, AccessMode::UnorderedUpdate, AccessMode::Unordered));
    }

    void apply_other(const wire::Record& record) {
        using enum wire::ExtensionKind;
        if (record.is(TaskQueued) && record.payload.size() >= 4) {
            if (const TaskId task = row_(record.wide(1)))
                facts_.queued.push_back({builder_.now_ns(), task, record.payload[3]});
        } else if (record.is(TaskCancel) && record.payload.size() >= 3) {
            facts_.cancels_unstarted |= record.wide(1) == 0;
            if (const TaskId task = row_(record.wide(1))) facts_.cancelled.push_back(task);
        } else if (record.is(WaitForSequence) && record.payload.size() >= 3) {
            builder_.wait_for_sequence(static_cast<std::int64_t>(record.wide(1)));
        } else if (!measurements_.apply(record)) {
            decode_message_record(record, metadata_, row_, builder_);
        }
    }

    const ThreadSource& source_;
    const Metadata& metadata_;
    const TaskNumbering& row_;
    std::uint32_t stream_;
    ThreadBuilder& builder_;
    ThreadFacts& facts_;
    MeasurementDecoder measurements_;
    ThreadScript* script_ = nullptr;
    IdRange<TaskId> new_tasks_;
    std::uint64_t offset_words_ = 0;
    std::uint64_t next_id_ = 0;
    std::uint64_t timed_records_ = 0;
    wire::Tick until_ = source_.until.value_or(UINT64_MAX);
    bool skipping_ = false;
    bool finished_ = false;
    DecodedThread result_;
};

}  // namespace

ThreadUsage read_usage(wire::FieldReader fields) {
    ThreadUsage usage{fields.word(), std::max(static_cast<Ns>(fields.wide()), kUnobserved),
                      std::max(static_cast<Ns>(fields.wide()), kUnobserved)};
    const std::span<const wire::Word> mask = fields.rest();
    for (std::uint32_t cpu = 0; cpu < mask.size() * 32; ++cpu) {
        if ((mask[cpu / 32] >> cpu % 32 & 1) != 0) usage.allowed_cpus.push_back(cpu);
    }
    return usage;
}

std::vector<StreamPart> whole_streams(const FrameFile& file) {
    std::vector<StreamPart> parts;
    for (const auto& [stream, frames] : file.streams()) {
        if (is_thread_stream(stream)) parts.push_back({stream, frames});
    }
    return parts;
}

TaskNumbering::TaskNumbering(std::span<const StreamPart> parts) {
    for (const auto& [stream, frames, prelude] : parts) {
        std::uint64_t offset_words = 0;
        for (const auto& [header, payload_offset] : frames) {
            if (header.offset_words < offset_words) continue;
            offset_words = header.offset_words + header.raw_bytes / sizeof(wire::Word);
            const std::uint64_t first_id = wire::task_id(stream, wire::task_sequence(header.first_task_sequence));
            const std::uint64_t next_id = runs_.empty() ? 0 : runs_.back().first_id + runs_.back().count;
            if (header.task_count == 0 || first_id < next_id) continue;
            if (first_id > next_id) runs_.push_back({first_id, 0, TaskId(task_count_)});
            runs_.back().count += header.task_count;
            task_count_ += header.task_count;
        }
    }
}

DecodedThread decode_thread(const ThreadSource& source, const StreamPart& part, ThreadBuilder& builder,
                            ThreadScript* script) {
    return ThreadDecoder(source, part.stream, builder).decode(part, script);
}

}  // namespace taskscope::native
