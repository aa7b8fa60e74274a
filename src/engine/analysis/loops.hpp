// A process's parallel loops, from its teams' segments and from what the runtime said of them.
#pragma once

#include "engine/analysis/loop_totals.hpp"
#include "engine/analysis/weights.hpp"
#include "engine/graph/strand_graph.hpp"

namespace taskscope {

// One member's time in one loop between two barriers.
struct LoopPiece {
    std::uint32_t loop = 0;
    const TeamSegment* segment = nullptr;
    const TeamShare* share = nullptr;
    Ns time_ns = 0;
    Ns requests_ns = 0;  // of that
};

// It refers to the graph.
struct Loops {
    std::vector<LoopTotals> all;
    BigVector<LoopPiece> pieces;  // by segment

    // Whether each is the loop of that whole name, or lies in the parallel region of that name.
    std::vector<bool> named(const std::string& name) const;
};

Loops loops_of(const Process& process, const StrandGraph& graph);
bool is_of_numba(const LoopTotals& loop);

// Each of its strands loses its part of that time. A negative time lengthens them.
void shorten_share(Weights& work_ns, const TeamShare& share, Ns by_ns);

// From a team's submission until the thread that started it goes on.
Interval life_of_team(const Process& process, TaskId team);

}  // namespace taskscope
