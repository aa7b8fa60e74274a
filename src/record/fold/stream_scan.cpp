#include "record/fold/stream_scan.hpp"

#include <taskscope/runtime.h>

#include "inproc/wire/lock_records.hpp"

namespace taskscope::fold {
namespace {

using wire::RecordType;

constexpr double kLongestFoldedLockWaitNs = 20e3;

template <typename List>
std::uint32_t size_of(const List& list) {
    return static_cast<std::uint32_t>(list.size());
}

}  // namespace

bool StreamScan::scan(std::span<const wire::Word> words, const wire::StreamPosition& begin, double ticks_per_ns) {
    longest_lock_wait_ = static_cast<wire::Tick>(kLongestFoldedLockWaitNs * ticks_per_ns);
    loops.clear();
    shares.clear();
    parts.clear();
    executions.clear();
    calls.clear();
    last_ = Last::Other;
    calls_seen_ = 0;
    // An execution that began in an earlier window has been written in part.
    open_execution_.submission = 0;
    Position before{0, 0, begin.tick, begin.task_sequence};
    continue_innermost_part(before);
    wire::RecordCursor cursor(words, begin.tick);
    for (wire::Record record; cursor.next(record);) {
        if (record.type == RecordType::Lost || record.type == RecordType::Skipped) return false;
        const Position after{static_cast<std::uint32_t>(words.size() - cursor.words_left()),
                             before.timed_records + (wire::is_timed(record.type) ? 1 : 0), cursor.tick(),
                             before.task_sequence + (wire::creates_task(record.type) ? 1 : 0)};
        if (!parts.empty() && parts.back().ended && after.tick != before.tick)
            parts.back().next_tick = std::min(parts.back().next_tick, after.tick);
        if (record.type != RecordType::Clock) apply(record, before, after);
        before = after;
    }
    return cursor.words_left() == 0;
}

void StreamScan::apply(const wire::Record& record, const Position& before, const Position& after) {
    switch (record.type) {
        case RecordType::PartBegin: return begin_part(record.wide(0), before, after);
        case RecordType::TaskEnd:
        case RecordType::TaskSuspend: return end_task(after);
        case RecordType::WaitBegin: return begin_wait(record.payload[0], after);
        case RecordType::WaitEnd: return end_wait(after);
        case RecordType::TaskBegin:
            spoil();
            levels_.emplace_back();
            return;
        case RecordType::TaskSubmit: {
            const bool follows = last_ == Last::Execution;
            spoil();
            if (record.payload[0] % (1U << wire::kSubmitFlagBits) != TASKSCOPE_TASK_TEAM) return;
            stage_ = Stage::Submitted;
            open_execution_ = {wire::task_id(stream_, wire::task_sequence(before.task_sequence)),
                               record.payload[0],
                               before,
                               after.tick,
                               {},
                               follows,
                               {calls_seen_, size_of(calls)}};
            return;
        }
        case RecordType::TaskAlone:
            if (!in_share()) return spoil();
            shares.back().alone = true;
            return;
        default: return extend(record);
    }
}

void StreamScan::extend(const wire::Record& record) {
    if (const auto loop = wire::extension<wire::LoopShare>(record)) {
        // Outside a team it tells nothing.
        if (!in_share()) return;
        loops.push_back(*loop);
        shares.back().loops.last = size_of(loops);
        return;
    }
    if (const auto caller = wire::extension<wire::TeamCaller>(record); caller && stage_ == Stage::Submitted) {
        open_execution_.caller = caller->name;
        return;
    }
    const auto wait = wire::extension<wire::LockWait>(record);
    if ((wait && wait->ticks < longest_lock_wait_) || record.is(wire::ExtensionKind::LockHandOver) ||
        record.is(wire::ExtensionKind::LockHeld))
        return;
    const auto folded = wire::extension<wire::FoldedCalls>(record);
    if (!folded || (!in_share() && last_ != Last::Execution)) return spoil();
    calls.push_back(*folded);
    if (in_share()) shares.back().calls.last = size_of(calls);
}

void StreamScan::begin_part(std::uint64_t team, const Position& before, const Position& after) {
    const bool own = stage_ == Stage::Waiting && open_execution_.team == team;
    const bool follows = last_ == Last::Part;
    spoil();
    if (own) stage_ = Stage::InPart;
    levels_.push_back({.team = team, .submit_tick = own ? open_execution_.submit_tick : 0});
    if (team == 0) return;
    parts.push_back({.team = team,
                     .start = before,
                     .shares = {size_of(shares), size_of(shares)},
                     .began = true,
                     .follows_a_part = follows,
                     .submit_tick = levels_.back().submit_tick});
    open_share(after, true);
}

void StreamScan::end_task(const Position& after) {
    if (levels_.empty()) return spoil();
    if (in_share()) shares.back().end = after.tick;
    const Level ended = levels_.back();
    levels_.pop_back();
    if (ended.team == 0) return spoil();
    parts.back().after = after;
    parts.back().ended = true;
    stage_ = stage_ == Stage::InPart && open_execution_.team == ended.team ? Stage::PartEnded : Stage::None;
    last_ = Last::Part;
    continue_innermost_part(after);
}

void StreamScan::begin_wait(wire::Word kind, const Position& after) {
    const bool for_own_team = stage_ == Stage::Submitted && kind == TASKSCOPE_WAIT_TEAM;
    const bool ends_share = in_share() && kind == TASKSCOPE_WAIT_BARRIER;
    if (ends_share) shares.back().end = after.tick;
    if (!ends_share) spoil();
    if (for_own_team) stage_ = Stage::Waiting;
    if (levels_.empty()) return;
    ++levels_.back().open_waits;
    levels_.back().at_barrier = levels_.back().at_barrier || kind == TASKSCOPE_WAIT_BARRIER;
}

void StreamScan::end_wait(const Position& after) {
    const bool ends_execution = stage_ == Stage::PartEnded && open_execution_.submission != 0;
    Level* level = levels_.empty() || levels_.back().open_waits == 0 ? nullptr : &levels_.back();
    if (level != nullptr && --level->open_waits == 0 && level->team != 0 && level->at_barrier) {
        level->at_barrier = false;
        ++level->barriers;
        return open_share(after, true);
    }
    spoil();
    if (!ends_execution) return;
    open_execution_.after = after;
    executions.push_back(open_execution_);
    last_ = Last::Execution;
    calls_seen_ = size_of(calls);
}

// Its current share began earlier, and so is not whole.
void StreamScan::continue_innermost_part(const Position& at) {
    const auto part =
        std::find_if(levels_.rbegin(), levels_.rend(), [](const Level& level) { return level.team != 0; });
    if (part == levels_.rend()) return;
    parts.push_back({.team = part->team,
                     .start = at,
                     .shares = {size_of(shares), size_of(shares)},
                     .barriers_before = part->barriers,
                     .submit_tick = part->submit_tick});
    open_share(at, false);
}

void StreamScan::open_share(const Position& at, bool plain) {
    shares.push_back({at, 0, {size_of(calls), size_of(calls)}, {size_of(loops), size_of(loops)}, plain});
    parts.back().shares.last = size_of(shares);
}

void StreamScan::spoil() {
    if (!parts.empty() && !parts.back().ended) shares.back().plain = false;
    if (stage_ != Stage::InPart) stage_ = Stage::None;
    last_ = Last::Other;
}

}  // namespace taskscope::fold
