// Loops and parallel regions as the subjects of `why`, --region and --speedup.
#pragma once

#include "engine/analysis/loops.hpp"

namespace taskscope {

struct LoopNames {
    std::vector<std::string> loops;
    std::vector<std::string> regions;

    // The graph may be null.
    void add(const Process& process, const StrandGraph* graph);
    bool any_contains(const std::string& name) const;
    // The name itself, or that of the only loop that contains it, or of the only region. Throws InputError.
    std::string whole_name(const std::string& name) const;
};

// When the parallel region or loop of that whole name ran.
std::vector<Interval> intervals_of_loop(const Process& process, const std::string& name);

// Where the time of a loop went, or of the loops of a region.
struct LoopExplanation {
    std::string name;
    LoopTotals all;
    std::vector<LoopTotals> loops;
    std::vector<std::pair<std::string, Ns>> by_worker_ns;
    std::string verdict;
};

// Takes a whole name. Unavailable for a region that has no loop.
Available<LoopExplanation> explain_loop(const Process& process, const StrandGraph& graph, const std::string& name);

}  // namespace taskscope
