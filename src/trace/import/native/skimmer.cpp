#include "trace/import/native/skimmer.hpp"

#include <taskscope/runtime.h>

#include "inproc/wire/folds.hpp"
#include "inproc/wire/message_records.hpp"

namespace taskscope::native {

using wire::RecordType;

bool Skimmer::read_next() {
    while (!cursor_.next(next_)) {
        if (next_frame_ == part_.frames.size()) return false;
        const Frame& frame = part_.frames[next_frame_];
        const std::span<const wire::Word> words = decoder_.read(frame);
        const wire::FrameHeader* before = next_frame_++ > 0 ? &(&frame - 1)->header : nullptr;
        const std::uint64_t expected =
            before != nullptr ? before->offset_words + before->raw_bytes / sizeof(wire::Word) : 0;
        met_obstacle_ |= words.empty() || cursor_.words_left() > 0 || frame.header.offset_words != expected;
        cursor_ = {words, frame.header.first_tick};
    }
    return has_next_ = true;
}

void Skimmer::keep(const wire::Record& record) {
    const wire::Word kind = record.type == RecordType::Mark ? record.argument : 0;
    std::erase_if(standing_, [&](const OpenRecord& open) { return open.type == record.type && open.argument == kind; });
    standing_.push_back({record.type, kind, tick(), {record.payload.begin(), record.payload.end()}});
}

void Skimmer::close(RecordType opener) {
    if (frames_.empty() || frames_.back().type != opener) return;
    const wire::Word kind = frames_.back().first_word;
    ended_a_phase_ = opener == RecordType::WaitBegin && open_tasks_ == 0 &&
                     (kind == TASKSCOPE_WAIT_ALL || kind == TASKSCOPE_WAIT_TEAM);
    frames_.pop_back();
}

void Skimmer::follow(const wire::Record& record) {
    const wire::Word first_word = record.payload.empty() ? 0 : record.payload[0];
    ended_a_phase_ = false;
    switch (record.type) {
        case RecordType::TaskSubmit:
            for (const wire::Word with_body : {TASKSCOPE_TASK_EXPLICIT, TASKSCOPE_TASK_HELPER, TASKSCOPE_TASK_CALLBACK})
                tasks_in_flight_ += first_word % 8 == with_body ? 1 : 0;
            if ((first_word & TASKSCOPE_SUBMIT_ENTERS_RUNTIME) != 0) frames_.push_back({RecordType::RuntimeEnter});
            return;
        case RecordType::PartBegin: ++tasks_in_flight_; [[fallthrough]];
        case RecordType::TaskBegin: ++open_tasks_; return frames_.push_back({RecordType::TaskBegin});
        case RecordType::TaskEnd: --tasks_in_flight_; [[fallthrough]];
        case RecordType::TaskSuspend:
            if (open_tasks_ == 0) return;
            while (frames_.back().type != RecordType::TaskBegin) frames_.pop_back();
            --open_tasks_;
            return frames_.pop_back();
        case RecordType::TaskComplete: --tasks_in_flight_; return;
        case RecordType::RuntimeEnter:
        case RecordType::WaitBegin:
        case RecordType::StateBegin: return frames_.push_back({record.type, first_word});
        case RecordType::RuntimeLeave: return close(RecordType::RuntimeEnter);
        case RecordType::WaitEnd: return close(RecordType::WaitBegin);
        case RecordType::StateEnd: return close(RecordType::StateBegin);
        case RecordType::RegionBegin:
        case RecordType::CallBegin: return regions_.push_back({record.type, first_word, tick()});
        case RecordType::RegionEnd:
            if (!regions_.empty()) regions_.pop_back();
            return;
        case RecordType::Mark:
        case RecordType::TimedExtension:
            if (open_tasks_ == 0 && (record.type == RecordType::Mark || record.is(wire::ExtensionKind::IterationBegin)))
                keep(record);
            return;
        case RecordType::Extension:
            if (const auto fold = wire::extension<wire::Fold>(record)) folded_until_ = fold->end_tick;
            met_obstacle_ |= record.is(wire::ExtensionKind::DeviceActivity);
            return;
        case RecordType::ThreadBegin:
        case RecordType::WorkerBegin: return keep(record);
        case RecordType::WorkerEnd:
            std::erase_if(standing_, [](const OpenRecord& open) { return open.type == RecordType::WorkerBegin; });
            return;
        case RecordType::ThreadEnd: ended_ = true; return;
        case RecordType::Lost:
        case RecordType::Skipped:
        case RecordType::Switch:
        case RecordType::TagDepends: met_obstacle_ = true; return;
        default: met_obstacle_ |= record.type == wire::message::kRank;
    }
}

StreamPlace Skimmer::place() const {
    StreamPlace place{std::max<std::size_t>(next_frame_, 1) - 1, tasks_in_flight_,
                      open_tasks_ > 0 || reached_ < folded_until_, ended_, standing_};
    for (const auto* opened : {&frames_, &regions_}) {
        for (const auto& [type, first_word, began] : *opened) {
            // A library call would lose its problem.
            place.busy |=
                type == RecordType::CallBegin || (type == RecordType::WaitBegin && first_word == TASKSCOPE_WAIT_TEAM);
            place.open.push_back({type, 0, began, {first_word}});
        }
    }
    return place;
}

}  // namespace taskscope::native
