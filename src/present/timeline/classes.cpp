#include "present/timeline/classes.hpp"

#include <set>

#include "present/timeline/palette.hpp"

namespace taskscope {
namespace {

constexpr std::int64_t kCycle = 8;
constexpr std::array kSlackLimits{0.001, 0.02, 0.1, 0.3};  // of the span

Swatch plain(std::string name, std::string_view colour) {
    return {std::move(name), std::string(colour), std::string(colour)};
}

std::vector<Swatch> swatches_of_iterations() {
    std::vector<Swatch> swatches;
    for (std::int64_t i = 0; i < kCycle; ++i)
        swatches.push_back(plain(fmt::format("{}, {}, …", i, i + kCycle), safe_colour(static_cast<std::size_t>(i))));
    swatches.push_back(plain("no iteration", kNeutralColour));
    return swatches;
}

static_assert(kSequenceColours < kMaxClasses);

std::vector<std::int64_t> sequences_of(const Trace& trace) {
    std::set<std::int64_t> sequences;
    for (const Process& process : trace.processes) {
        if (!process.tasks.sequence.used()) continue;
        for (const TaskId task : process.tasks.ids()) {
            if (const auto sequence = process.tasks.sequence[task]) sequences.insert(*sequence);
        }
    }
    return {sequences.begin(), sequences.end()};
}

std::vector<Swatch> swatches_of_sequences(const std::vector<std::int64_t>& sequences) {
    std::vector<Swatch> swatches;
    for (std::size_t i = 0; i < std::min(sequences.size(), kSequenceColours); ++i) {
        std::string name = fmt::format("sequence {}", sequences[i]);
        if (i + kSequenceColours < sequences.size()) name += fmt::format(", {}", sequences[i + kSequenceColours]);
        if (i + 2 * kSequenceColours < sequences.size()) name += ", …";
        swatches.push_back(plain(std::move(name), sequence_colour(i)));
    }
    if (!swatches.empty()) swatches.push_back(plain("no sequence", kNeutralColour));
    return swatches;
}

}  // namespace

std::string_view name_of(Mode mode) {
    constexpr std::array<std::string_view, kModes.size()> kNames{"kernel", "sequence", "iteration", "slack",
                                                                 "outliers"};
    return kNames[static_cast<std::size_t>(mode)];
}

Legend::Legend(const Summary& summary) : sequences_(sequences_of(summary.trace)) {
    const auto swatches_of = [&](Mode mode) -> std::vector<Swatch>& {
        return swatches_[static_cast<std::size_t>(mode)];
    };
    std::vector<Swatch>& kernels = swatches_of(Mode::Kernel);
    std::vector<std::string> names;
    for (const auto* list : {&summary.profile.kernels, &summary.profile.parallel_regions, &summary.profile.regions}) {
        for (const NamedTimes& times : *list) {
            if (names.size() + 1 < kMaxClasses &&
                by_name_.try_emplace(times.name, static_cast<Category>(kFirstClass + names.size())).second) {
                names.push_back(times.name);
            }
        }
    }
    const std::vector<std::string_view> colours = familiar_colours(names);
    for (std::size_t i = 0; i < names.size(); ++i)
        kernels.push_back({names[i], std::string(colours[i]), std::string(safe_colour(i))});
    for (const Process& process : summary.trace.processes) {
        for (const Label& label : process.labels) {
            const auto listed = label.colour.empty() ? by_name_.end() : by_name_.find(label.name);
            if (listed != by_name_.end()) kernels[listed->second - kFirstClass].colour = label.colour;
        }
    }
    kernels.push_back(plain("other", kNeutralColour));

    swatches_of(Mode::Sequence) = swatches_of_sequences(sequences_);
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        const TaskTable& tasks = summary.trace.processes[i].tasks;
        if (tasks.iteration.used()) swatches_of(Mode::Iteration) = swatches_of_iterations();
        if (summary.processes[i].work) {
            swatches_of(Mode::Slack) = {plain("critical", "#b2182b"), plain("under 2% of the span", "#ef8a62"),
                                        plain("under 10%", "#f5cf8e"), plain("under 30%", "#8fbfdc"),
                                        plain("more slack", "#3f7fb8")};
        }
        if (summary.profile.tasks > 0)
            swatches_of(Mode::Outliers) = {plain("outlier", "#d55e00"), plain("typical", kNeutralColour)};
    }
}

Category Legend::category_of_name(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : static_cast<Category>(kFirstClass + of(Mode::Kernel).size() - 1);
}

Category Legend::category_of_sequence(std::optional<std::int64_t> sequence) const {
    if (!sequence) return static_cast<Category>(kFirstClass + std::min(sequences_.size(), kSequenceColours));
    const auto place = std::lower_bound(sequences_.begin(), sequences_.end(), *sequence) - sequences_.begin();
    return static_cast<Category>(kFirstClass + static_cast<std::size_t>(place) % kSequenceColours);
}

Category Legend::category_of_iteration(std::optional<std::int64_t> iteration) {
    return static_cast<Category>(kFirstClass + (iteration ? (*iteration % kCycle + kCycle) % kCycle : kCycle));
}

TaskClasses::TaskClasses(const ProcessAnalysis& analysis, const Legend& legend)
    : tasks_(analysis.process.tasks),
      legend_(legend),
      span_ns_(analysis.work() ? analysis.work()->span_ns : 0),
      outlier_(tasks_.size(), 0) {
    for (const Label& label : analysis.process.labels) by_label_.push_back(legend.category_of_name(label.name));
    if (analysis.graph())
        slack_ns_ = slack_of_tasks(analysis.process, *analysis.graph(), observed_weights(analysis.process));
    for (const Outlier& outlier : analysis.spread().outliers) outlier_[outlier.task] = outlier.stands_out() ? 1 : 0;
}

Category TaskClasses::of(TaskId task, Mode mode) const {
    // Totals have room only for the legend's classes.
    if (legend_.of(mode).empty()) return category_of(Cause::Executing);
    switch (mode) {
        case Mode::Kernel: return by_label_[tasks_.kernel[task]];
        case Mode::Sequence: return legend_.category_of_sequence(tasks_.sequence[task]);
        case Mode::Iteration: return Legend::category_of_iteration(tasks_.iteration[task]);
        case Mode::Outliers: return is_outlier(task) ? kFirstClass : kFirstClass + 1;
        case Mode::Slack: break;
    }
    if (slack_ns_.empty()) return category_of(Cause::Executing);
    const double share = ratio(slack_ns_[task], span_ns_);
    return static_cast<Category>(
        kFirstClass + (std::upper_bound(kSlackLimits.begin(), kSlackLimits.end(), share) - kSlackLimits.begin()));
}

}  // namespace taskscope
