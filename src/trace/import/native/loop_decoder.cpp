#include "trace/import/native/loop_decoder.hpp"

#include "inproc/wire/loop_records.hpp"

namespace taskscope::native {

bool decode_loop_record(const wire::Record& record, const Metadata& metadata, ThreadBuilder& builder) {
    if (const auto caller = wire::extension<wire::TeamCaller>(record)) {
        builder.set_team_caller(metadata.label(caller->name));
        return true;
    }
    const auto share = wire::extension<wire::LoopShare>(record);
    if (!share) return false;
    ThreadFacts& facts = builder.facts();
    if (facts.strands.size() == 0) return true;
    // These keep sums of damaged figures inside 64 bits.
    constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 48;
    const auto count = [](std::uint64_t figure) { return std::min(figure, std::uint64_t{kLargestCount}); };
    const auto length_ns = [&](wire::Tick ticks) { return metadata.clock.span_ns(count(ticks)); };
    const bool known = share->schedule <= static_cast<wire::Word>(LoopSchedule::Distribute);
    LoopNote note{.strand = StrandId(facts.strands.size() - 1),
                  .name = metadata.label(share->name),
                  .schedule = known ? static_cast<LoopSchedule>(share->schedule) : LoopSchedule::Unknown,
                  .chunk = share->chunk,
                  .executions = count(share->executions),
                  .requests = count(share->requests),
                  .time_ns = share->ticks != 0 ? length_ns(share->ticks) : kUnobserved,
                  .requests_ns = length_ns(share->request_ticks)};
    if (share->iterations <= kLargestCount) note.iterations = std::uint64_t{share->iterations};
    facts.measurements.loops.notes.push_back(note);
    return true;
}

}  // namespace taskscope::native
