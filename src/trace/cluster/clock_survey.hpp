// Puts the ranks of a job on one clock: that of the lowest rank's host.
#pragma once

#include "trace/cluster/clock_fit.hpp"
#include "trace/cluster/message_matcher.hpp"

namespace taskscope::cluster {

struct Clocks {
    struct Domain {
        ClockFit fit;
        Ns start_ns = 0;
    };

    std::vector<Domain> domains;  // the reference first; empty if there is nothing to fit

    const Domain* domain_of(const Process& process) const;
    // Leaves a process of another domain as it is.
    void apply(Process& process) const;
};

// Sees each process once, and keeps none. Every member must make each call.
class ClockSurvey {
public:
    ClockSurvey(const Team& team, std::size_t memory_bytes) : shuffle_(team, memory_bytes) {}

    // Null where this member has no process left.
    void add(const Process* process);
    // Clocks that are nearly equal are not fitted unless some order of events refutes that they are one.
    Clocks finish(ClockPrior prior = ClockPrior::Unrelated);

    struct Seen {
        std::int32_t rank = kNoRank;
        std::string domain;
        Interval life;
    };

private:
    Shuffle shuffle_;
    MessageMatcher matcher_{shuffle_};
    std::vector<Seen> seen_;
};

bool has_several_clocks(std::span<const Process> processes);

// For a trace that is wholly in memory.
void align_clocks(Trace& trace);
// For one whose ranks claim to share a clock. Returns the most that a rank had to be moved: 0 if the claim holds.
Ns correct_skew(Trace& trace);

}  // namespace taskscope::cluster
