// A stall is one request that was held up because another rank came late.
#pragma once

#include "engine/job/job_summary.hpp"
#include "trace/cluster/message_matcher.hpp"

namespace taskscope {

struct Stall {
    // In the order in which they claim time that several explain.
    enum class Kind : std::uint8_t { LateSender, Collective, LateReceiver, Joining };

    Interval wait;
    Ns cause_ns = 0;         // when the other rank came
    std::int64_t place = 0;  // a tag, or a collective's label
    std::int32_t cause_rank = kNoRank;
    StrandId cause_strand;
    StrandId resumed;
    StrandId released;
    StrandId after;  // the waiter's own, before its request
    Kind kind = Kind::LateSender;
    bool by_pattern = false;   // of a collective that says who waits for whom
    Ns lost_from_ns = kNever;  // until `cause_ns`, if no other stall explains that time; set by `add_up`
};

using StallsByRank = std::map<std::int32_t, std::vector<Stall>>;

void find_stalls(std::int32_t receiver, const cluster::MessagePart& send, const cluster::MessagePart& receive,
                 StallsByRank& stalls);
void find_stalls(std::span<const cluster::CollectivePart> parts, StallsByRank& stalls);

// Sorts one rank's stalls, and adds up their time. No moment counts twice, however many requests were waiting in it.
RankWaits add_up(std::vector<Stall>& stalls, const std::vector<std::string>& labels);

}  // namespace taskscope
