// A rule looks for one flaw. If it sees it, it gives the evidence, an action for the user, and the change to the model
// that stands for that action; the gain is then simulated (findings/findings.hpp).
#pragma once

#include "engine/analysis/causes.hpp"
#include "engine/analysis/task_spread.hpp"
#include "engine/job/delays.hpp"
#include "engine/simulate/replay_model.hpp"

namespace taskscope {

struct Observations {
    const Trace& trace;
    const Process& process;
    const Phases& phases;
    const StrandGraph& graph;
    const TimeAccount& time;
    const WorkAndSpan& work;
    const TaskSpread& spread;
    std::size_t workers;

    double share_of_workers(Cause cause) const { return ratio(time.total[cause], time.total.sum()); }
    double share_of_run(Ns time_ns) const { return ratio(time_ns, process.duration_ns); }
};

// What the rules about the ranks of a job see.
struct JobObservations {
    const Trace& trace;
    const JobSummary& job;
    const Delays* delays;  // null without the graph
    Ns origin_ns;          // of the main process, in whose time their intervals are given
};

using RunChange = std::function<void(const RunModel&, RunCosts&)>;

struct Flaw {
    std::string id;  // that of its rule
    std::string title;
    std::string evidence;
    std::string action;
    std::string source;      // "file:line", if known
    Ns observed_ns = 0;      // the wall time that it touches: a cheap measure, for screening and for when replay fails
    bool idealised = true;   // the gain is "at most"
    double min_gain = 0.01;  // of the run; higher for flaws that noise can mimic
    bool distorts = false;   // it spoils the other measurements, so it comes first whatever its gain
    Change change;           // to the process that it was seen in
    RunChange run_change;
    std::vector<TaskId> tasks;        // the clearest cases, at most kMaxExamples
    std::vector<Interval> intervals;  // likewise
};

inline constexpr std::size_t kMaxExamples = 200;

// Keeps the `kMaxExamples` heaviest things that it is shown.
template <typename T>
class Heaviest {
public:
    void add(Ns weight_ns, const T& thing) {
        if (weight_ns <= floor_ns_) return;
        kept_.emplace_back(weight_ns, thing);
        if (kept_.size() < 2 * kMaxExamples) return;
        trim();
        floor_ns_ = kept_.back().first;
    }

    // Heaviest first.
    std::vector<T> take() {
        trim();
        std::vector<T> things;
        for (const auto& [weight_ns, thing] : kept_) things.push_back(thing);
        return things;
    }

private:
    void trim() {
        std::stable_sort(kept_.begin(), kept_.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
        kept_.resize(std::min(kept_.size(), kMaxExamples));
    }

    std::vector<std::pair<Ns, T>> kept_;
    Ns floor_ns_ = 0;
};

template <typename T>
LabelId largest_of(const Column<LabelId, T>& totals) {
    return LabelId(static_cast<std::size_t>(std::max_element(totals.begin(), totals.end()) - totals.begin()));
}

// A name made from source already ends in its place.
inline std::string with_place(const Label& label, const std::string& place) {
    return place.empty() || label.name.find(place) != std::string::npos ? label.name : label.name + " (" + place + ")";
}

}  // namespace taskscope
