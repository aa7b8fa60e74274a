#include "trace/import/native/lock_decoder.hpp"

#include "inproc/wire/lock_records.hpp"

namespace taskscope::native {
namespace {

void add_wait(std::uint64_t lock, LabelId name, const Interval& wait, ThreadBuilder& builder) {
    builder.at(std::max(builder.now_ns(), wait.begin_ns)).begin_state(StateKind::Locking);
    builder.place_state(name);
    builder.at(wait.end_ns).end_state();
    builder.facts().locks.waits.push_back({lock, builder.running_strand(), name, 0});
}

// One hold may span several strands. A sample counts in its own for all the holds that it stands for.
void add_hold(std::uint64_t lock, LabelId name, const Interval& hold, std::uint32_t stands_for,
              ThreadBuilder& builder) {
    constexpr std::uint32_t kMostHolds = 1 << 16;
    const StrandTable& strands = builder.facts().strands;
    BigVector<LockFacts::Event>& holds = builder.facts().locks.holds;
    const StrandId open = builder.running_strand();
    for (StrandId strand = open; strand == open || strands.end_ns[strand] > hold.begin_ns; strand = strand - 1) {
        const Interval own{strands.begin_ns[strand], strand == open ? hold.end_ns : strands.end_ns[strand]};
        const Ns held_ns = own.overlap_ns(hold) * (strand == open ? std::min(stands_for, kMostHolds) : 1);
        const bool repeats =
            !holds.empty() && holds.back().strand == strand && holds.back().lock == lock && holds.back().name == name;
        repeats ? void(holds.back().time_ns += held_ns) : holds.push_back({lock, strand, name, held_ns});
        if (strand.value == 0) break;
    }
}

}  // namespace

bool decode_lock_record(const wire::Record& record, Ns now_ns, const Metadata& metadata, ThreadBuilder& builder) {
    // A lock that is taken outside the program's code is the runtime's own affair.
    const StrandId open = builder.running_strand();
    const auto last = [&](wire::Tick ticks) {
        constexpr Ns kLongestNs = Ns{1} << 46;
        return Interval{now_ns - std::min({now_ns, metadata.clock.span_ns(ticks), kLongestNs}), now_ns};
    };
    if (const auto wait = wire::extension<wire::LockWait>(record)) {
        if (open) add_wait(wait->lock, metadata.label(wait->name), last(wait->ticks), builder);
    } else if (const auto hold = wire::extension<wire::LockHeld>(record)) {
        if (open) add_hold(hold->lock, metadata.label(hold->name), last(hold->ticks), hold->holds, builder);
    } else if (const auto release = wire::extension<wire::LockHandOver>(record)) {
        if (open) builder.facts().locks.hand_overs.push_back({release->lock, open, {}, now_ns});
    } else {
        return false;
    }
    builder.at(now_ns);
    return true;
}

}  // namespace taskscope::native
