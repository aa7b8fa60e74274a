// The observed critical path of a job. Each rank leaves a step for every strand, and a jump wherever another rank held
// that strand up. The walk goes back along them, and passes from member to member of the team as it changes ranks.
#pragma once

#include "engine/job/footings.hpp"
#include "engine/job/stalls.hpp"

namespace taskscope {

class PathWalk {
public:
    struct Start {
        std::int32_t rank = kNoRank;
        StrandId strand;
        Interval job;                  // the path tiles this
        std::uint64_t step_limit = 0;  // matters only for a trace whose times contradict its edges
    };

    struct Result {
        JobPath path;  // its stops name ranks, not processes
        std::map<std::int32_t, Ns> by_rank;
    };

    PathWalk(cluster::Shuffle& shuffle, std::uint64_t first_table) : shuffle_(shuffle), first_table_(first_table) {}

    void put_steps(const Process& process, const Phases& phases, const StrandGraph& graph, const Footings& footings);
    void put_labels(const Process& process);
    // Only the rank's owner may call these two.
    std::vector<std::string> labels_of(std::int32_t rank) const;
    void put_jumps(std::int32_t rank, std::span<const Stall> stalls);

    // Every member must call it; the leader gets the result.
    Result walk(const Start& start, bool keep_stops) const;

private:
    enum Table : std::uint8_t { kSteps, kJumps, kLabels };
    class Walker;

    cluster::Shuffle::Key key(Table table, std::int32_t rank) const {
        return {first_table_ + table, static_cast<std::uint64_t>(rank)};
    }

    cluster::Shuffle& shuffle_;
    std::uint64_t first_table_;
};

}  // namespace taskscope
