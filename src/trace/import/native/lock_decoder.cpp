#include "trace/import/native/lock_decoder.hpp"

#include "inproc/wire/lock_records.hpp"

namespace taskscope::native {

bool decode_lock_record(const wire::Record& record, Ns now_ns, const Metadata& metadata, ThreadBuilder& builder) {
    // A lock that is taken outside the program's code is the runtime's own affair.
    const StrandId open = builder.running_strand();
    const auto last = [&](wire::Tick ticks) {
        constexpr Ns kLongestNs = Ns{1} << 46;
        return Interval{now_ns - std::min({now_ns, metadata.clock.span_ns(ticks), kLongestNs}), now_ns};
    };
    if (const auto wait = wire::extension<wire::LockWait>(record)) {
        if (open) add_lock_wait(wait->lock, metadata.label(wait->name), last(wait->ticks), builder);
    } else if (const auto hold = wire::extension<wire::LockHeld>(record)) {
        if (open) add_lock_hold(hold->lock, metadata.label(hold->name), last(hold->ticks), hold->holds, builder);
    } else if (const auto release = wire::extension<wire::LockHandOver>(record)) {
        if (open) builder.facts().locks.hand_overs.push_back({release->lock, open, {}, now_ns});
    } else {
        return false;
    }
    builder.at(now_ns);
    return true;
}

}  // namespace taskscope::native
