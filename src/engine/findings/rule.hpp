// A rule looks for one flaw. If it sees it, it gives the evidence, an action for the user, and the change to the model
// that stands for that action; the gain is then simulated (findings/findings.hpp).
#pragma once

#include "engine/analysis/causes.hpp"
#include "engine/analysis/task_spread.hpp"
#include "engine/simulate/costs.hpp"

namespace taskscope {

struct Observations {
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

struct Flaw {
    std::string id;
    std::string title;
    std::string evidence;
    std::string action;
    std::string source;      // "file:line", if known
    Ns observed_ns = 0;      // the wall time that it touches: a cheap measure, for screening and for when replay fails
    bool idealised = true;   // the gain is "at most"
    double min_gain = 0.01;  // of the run; higher for flaws that noise can mimic
    bool distorts = false;   // it spoils the other measurements, so it comes first whatever its gain
    Change change;
    std::vector<TaskId> tasks;        // the clearest cases, at most kMaxExamples
    std::vector<Interval> intervals;  // likewise
};

inline constexpr std::size_t kMaxExamples = 200;

std::optional<Flaw> find_slow_submission(const Observations& seen);
std::optional<Flaw> find_tiny_tasks(const Observations& seen);
std::optional<Flaw> find_serial_section(const Observations& seen);
std::optional<Flaw> find_needless_waits(const Observations& seen);
std::optional<Flaw> find_unbalanced_loop(const Observations& seen);
std::optional<Flaw> find_late_critical_tasks(const Observations& seen);
std::optional<Flaw> find_outliers(const Observations& seen);
std::optional<Flaw> find_slow_worker(const Observations& seen);
std::optional<Flaw> find_exposed_transfers(const Observations& seen);
std::optional<Flaw> find_oversubscription(const Observations& seen);
// Most flaws lengthen the critical path too; this looks at what is left of it once `others` are mended.
std::optional<Flaw> find_dominant_critical_path(const Observations& seen, std::span<const Flaw> others);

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
