// Simulates a run as it was and as it might be. Only the ratio of the two is trusted, and only if the first is close to
// what was observed.
#pragma once

#include <array>

#include "engine/simulate/simulator.hpp"

namespace taskscope {

inline constexpr double kMaxReplayError = 0.05;
inline constexpr std::array kAllSchedulings{Scheduling::Recorded, Scheduling::Fifo, Scheduling::Lifo,
                                            Scheduling::SubmissionOrder, Scheduling::CriticalPath};

struct Baseline {
    Ns simulated_ns = 0;
    double error = 0;  // against the observed time, without its sign

    bool trusted() const { return error <= kMaxReplayError; }
};

Available<Baseline> replay_baseline(const RunModel& model);

// The observed time, scaled as the replay changes. Nothing if the changed program deadlocks.
std::optional<Ns> predicted_ns(const RunModel& model, const Baseline& baseline, const RunCosts& costs);

// No schedule is faster, by the span and by the work.
Ns lower_bound_ns(const RunModel& model, const RunCosts& costs);

// Sets the number of workers, and shares out the loops of top-level parallel regions among them.
// Returns whether such loops matter to the run.
bool change_workers(const ReplayModel& model, Costs& costs, std::size_t workers);

// Takes away that share of the thread's work within the interval.
void shorten_within(const Process& process, const Thread& thread, const Interval& interval, double share, Costs& costs);

// A kernel or a parallel region; or where there is none of that name, the time inside the program's regions and calls,
// or else that sampled in a function.
void speed_up(const RunModel& model, RunCosts& costs, const std::string& name, double factor);

}  // namespace taskscope
