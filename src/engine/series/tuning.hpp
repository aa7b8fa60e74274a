// Searches the knobs within a budget, and believes only what fresh runs then confirm.
#pragma once

#include "engine/series/knobs.hpp"

namespace taskscope {

struct Trial {
    std::string knob;
    Setting setting;  // whole: with what was chosen before
    std::vector<Ns> times_ns;
    std::string rejected;  // why; empty if it worked
};

struct Tuning {
    std::vector<std::string> command;
    bool checked = false;
    std::vector<std::string> findings;
    std::vector<Trial> tried;
    std::vector<std::string> untried;  // the knobs that the budget did not reach
    std::size_t runs = 0;
    Ns baseline_ns = 0;
    Ns best_ns = 0;  // the baseline's, unless a gain is confirmed
    Setting candidate;
    bool confirmed = false;
    std::size_t pairs = 0;
    // Of the time, over those pairs: 0.2 is a fifth less. The least is one-sided, at 99%.
    std::optional<double> gain;
    std::optional<double> least_gain;
    std::optional<Ns> needed_budget_ns;  // if this one was too small to confirm anything
};

struct TuningBench {
    // One run's time, or why it does not count. It is ended after the limit, if there is one.
    std::function<Available<Ns>(const Setting&, std::optional<Ns> limit_ns)> run;
    std::function<Ns()> left_ns;
};

// `first_ns` is the time of a run that came before. Throws InputError if the program fails as it is.
Tuning tune(const std::vector<Knob>& knobs, const TuningBench& bench, Ns first_ns);

}  // namespace taskscope
