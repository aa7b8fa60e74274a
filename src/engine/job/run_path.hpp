// The observed critical path of a run, across its processes: from their tables, or from steps that a team has stored.
#pragma once

#include "engine/graph/run_graph.hpp"
#include "engine/job/anchors.hpp"
#include "engine/job/stalls.hpp"

namespace taskscope {

// `phases` are by part, and `stalls` by rank.
ObservedPath observed_path(const RunGraph& graph, std::span<const Phases* const> phases, const StallsByRank& stalls,
                           Interval run, bool keep_stops);

// Each rank leaves a step for every strand, and a jump wherever another rank held that strand up. The walk passes from
// member to member of the team as it changes ranks. Here the processes are known by their ranks.
class StoredPath {
public:
    StoredPath(cluster::Shuffle& shuffle, std::uint64_t first_table) : shuffle_(shuffle), first_table_(first_table) {}

    void put_steps(const Process& process, const Phases& phases, const Anchors& anchors);
    void put_labels(const Process& process);
    // Only the rank's owner may call these two.
    std::vector<std::string> labels_of(std::int32_t rank) const;
    void put_jumps(std::int32_t rank, std::span<const Stall> stalls);

    // Every member must call it; the leader gets the result.
    ObservedPath walk(PathWalker::Position at, Ns run_begin_ns) const;

private:
    enum Table : std::uint8_t { kSteps, kJumps, kLabels };

    cluster::Shuffle::Key key(Table table, std::int64_t rank) const {
        return {first_table_ + table, static_cast<std::uint64_t>(rank)};
    }

    cluster::Shuffle& shuffle_;
    std::uint64_t first_table_;
};

}  // namespace taskscope
