// Sums up a job from its ranks, seeing each once and keeping none. What grows with the run waits in a Shuffle, so one
// process needs only bounded memory, and a team of any size arrives at the very same numbers.
#pragma once

#include "engine/job/run_path.hpp"

namespace taskscope {

struct AnalysedRank {
    std::size_t index;  // in the trace
    const Process& process;
    const Phases& phases;
    const Available<StrandGraph>& graph;
    const TimeAccount& time;
};

struct ReducedJob {
    JobSummary summary;
    StallsByRank stalls;                           // if they were never to be spilled
    Available<ObservedPath> path = Unavailable{};  // otherwise
};

// Every member of the team must make each call.
class JobReduction {
public:
    JobReduction(const cluster::Team& team, std::size_t memory_bytes);

    // Null where this member has no rank at hand.
    void add(const AnalysedRank* rank);
    // The leader gets the summary, if there was any rank.
    std::optional<ReducedJob> finish();

    // What all members must know of a rank.
    struct Entry {
        RankSummary summary;
        std::uint32_t job_size = 0;
        std::uint64_t strands = 0;
        StrandId last_strand;
        bool others_left_out = false;
        std::string clock_domain;
        std::string untimed_because;
        std::string pathless_because;
    };

private:
    void count(const Process& process, RankSummary& rank);
    void match(const std::vector<Entry>& entries);
    std::map<std::int32_t, RankWaits> add_up_stalls(StallsByRank& kept);
    Available<ObservedPath> walk_path(const std::vector<Entry>& entries, const JobSummary& job) const;

    cluster::Shuffle shuffle_;
    cluster::MessageMatcher matcher_{shuffle_};
    StoredPath path_;
    bool in_memory_;
    std::vector<Entry> entries_;
    JobSummary own_;  // this member's share of the counts
};

}  // namespace taskscope
