// A stretch of a parallel region between barriers, and what each member did in it.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// Of a member that only computed: it spawned nothing, and waited for nothing but locks.
struct TeamShare {
    IdRange<StrandId> strands;
    Ns work_ns = 0;
    Ns alone_ns = 0;  // of that, in a `single`, `master` or `sections`

    Ns shared_ns() const { return work_ns - alone_ns; }
    Interval interval(const StrandTable& table) const {
        return {table.begin_ns[strands.first], table.end_ns[strands.last - 1]};
    }
};

struct TeamSegment {
    TaskId team;
    std::uint32_t members = 0;
    std::uint32_t index = 0;
    bool is_outermost = false;  // a thread of the program started it
    std::vector<TeamShare> shares;

    bool only_computes() const { return shares.size() == members; }
};

// Sets the times of its shares.
void weigh_shares(const Process& process, TeamSegment& segment);

}  // namespace taskscope
