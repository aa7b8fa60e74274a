// What is known of the ranks of an MPI job together. Its size grows with the ranks, and not with the run.
#pragma once

#include "engine/analysis/causes.hpp"

namespace taskscope {

// Time that one rank spent waiting for others to get somewhere.
struct Waiting {
    Ns total_ns = 0;
    std::int32_t culprit = kNoRank;  // the rank that it waited for most
    Ns culprit_ns = 0;
    std::string place;              // where it waited most: a collective's name, or "tag 7"
    std::vector<Interval> longest;  // a few, longest first, on the job's clock
};

struct RankWaits {
    Waiting late_senders;
    Waiting collectives;
    Waiting late_receivers;
};

struct RankSummary {
    std::int32_t rank = kNoRank;
    std::size_t process = 0;  // index in the trace
    std::size_t workers = 0;
    Interval life;
    PerCause<Ns> time;
    Ns useful_ns = 0;
    std::uint64_t sends = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t receives = 0;
    RankWaits waits;
};

struct Traffic {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
};

struct JobSummary {
    // The traffic matrix has at most this many rows, so neighbouring ranks may share one.
    static constexpr std::uint32_t kMaxTrafficRows = 128;

    std::uint32_t size = 0;
    std::vector<RankSummary> ranks;  // those in the trace, in order
    std::uint32_t ranks_per_row = 1;
    std::map<std::pair<std::uint32_t, std::uint32_t>, Traffic> traffic;  // by the first ranks of row and column
    Traffic total;
    bool has_task_messages = false;

    // Each says why what follows it is not known, or is empty.
    std::string unmatched_because;
    std::uint64_t unmatched_sends = 0;
    std::uint64_t unmatched_receives = 0;
    std::uint64_t collectives = 0;

    std::string untimed_because;  // also covers each rank's waits
    std::uint64_t backward_messages = 0;
    Ns worst_backward_ns = 0;

    Interval life() const;
    Ns total_ns(Waiting RankWaits::*kind) const;
};

}  // namespace taskscope
