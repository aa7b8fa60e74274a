// What a runtime said of the loops that its teams shared.
#pragma once

#include <span>

#include "trace/model/tasks.hpp"

namespace taskscope {

// As taskscope_schedule.
enum class LoopSchedule : std::uint8_t { Unknown, Static, Dynamic, Guided, Auto, Distribute };

// What one member did in one loop between two barriers.
struct LoopNote {
    StrandId strand;  // one of the member's, in the loop or after it
    LabelId name;     // 0: that of its team
    LoopSchedule schedule = LoopSchedule::Unknown;
    std::uint32_t chunk = 0;
    std::uint64_t executions = 0;
    std::optional<std::uint64_t> iterations;  // of all members
    std::uint64_t requests = 0;
    Ns time_ns = kUnobserved;  // then the loop is all that the team did outside its other loops
    Ns requests_ns = 0;

    bool is_timed() const { return time_ns != kUnobserved; }
};

struct LoopFacts {
    BigVector<LoopNote> notes;                      // by strand
    BigVector<std::pair<TaskId, LabelId>> callers;  // by team

    std::span<const LoopNote> notes_in(IdRange<StrandId> strands) const;
    // 0 if it is not known.
    LabelId caller_of(TaskId team) const;
    // Takes in those of the next thread, which number its strands from 0.
    void append(const LoopFacts& own, IdRange<StrandId> strands);
};

}  // namespace taskscope
