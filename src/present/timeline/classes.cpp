#include "present/timeline/classes.hpp"

#include <set>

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

std::string_view meaning_of(Mode mode) {
    constexpr std::array<std::string_view, kModes.size()> kMeanings{"", "", "", "as a share of the critical path",
                                                                    "tasks that took far longer than their like"};
    return kMeanings[static_cast<std::size_t>(mode)];
}

std::string_view label_of(Cause cause, const Process& main) {
    if (cause != Cause::Executing) return name_of(cause);
    return main.devices.used() ? name_of(cause) : "main program";
}

Legend::Legend(const Summary& summary) : sequences_(sequences_of(summary.trace)) {
    const auto swatches_of = [&](Mode mode) -> std::vector<Swatch>& {
        return swatches_[static_cast<std::size_t>(mode)];
    };
    std::vector<Swatch>& kernels = swatches_of(Mode::Kernel);
    for (const auto* list : {&summary.profile.kernels, &summary.profile.parallel_regions, &summary.profile.regions}) {
        const std::vector<std::string> ids =
            kernels.size() + 1 < kMaxClasses ? ids_of(*list) : std::vector<std::string>();
        for (std::size_t i = 0; i < ids.size() && kernels.size() + 1 < kMaxClasses; ++i) {
            const std::string& name = (*list)[i].name;
            if (!by_name_.try_emplace(name, static_cast<Category>(kFirstClass + kernels.size())).second) continue;
            kernels.push_back({name, "", std::string(safe_colour(kernels.size()))});
            kernels_.push_back({name});
            ids_.push_back(fmt::format("{} {}", list == &summary.profile.kernels ? "task" : "region", ids[i]));
        }
    }
    for (const Process& process : summary.trace.processes) {
        for (const Label& label : process.labels) {
            const auto listed = label.colour.empty() ? by_name_.end() : by_name_.find(label.name);
            if (listed != by_name_.end()) kernels_[listed->second - kFirstClass].stated = label.colour;
        }
    }
    const std::vector<std::string> colours = distinct_colours(kernels_);
    for (std::size_t i = 0; i < colours.size(); ++i) kernels[i].colour = colours[i];
    kernels.push_back(plain("other", kNeutralColour));

    swatches_of(Mode::Sequence) = swatches_of_sequences(sequences_);
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        const TaskTable& tasks = summary.trace.processes[i].tasks;
        if (tasks.iteration.used()) swatches_of(Mode::Iteration) = swatches_of_iterations();
        if (summary.processes[i].work) {
            // All strong, so that none passes for a cause of idleness.
            swatches_of(Mode::Slack) = {plain("no slack", "#d7191c"), plain("slack under 2%", "#a0309b"),
                                        plain("slack under 10%", "#4a44c8"), plain("slack under 30%", "#0f8b8d"),
                                        plain("more slack", "#5aa832")};
        }
        if (summary.profile.tasks > 0)
            swatches_of(Mode::Outliers) = {plain("outlier", "#d55e00"), plain("typical", kNeutralColour)};
    }
}

void Legend::share_colours(Legend& a, Legend& b) {
    std::vector<Colourable> all;
    std::map<std::string, std::size_t> places;
    for (const Legend* side : {&a, &b}) {
        for (std::size_t i = 0; i < side->ids_.size(); ++i) {
            if (places.try_emplace(side->ids_[i], all.size()).second) all.push_back(side->kernels_[i]);
        }
    }
    const std::vector<std::string> colours = distinct_colours(all);
    for (Legend* side : {&a, &b}) {
        for (std::size_t i = 0; i < side->ids_.size(); ++i) {
            const std::size_t place = places[side->ids_[i]];
            Swatch& swatch = side->swatches_[static_cast<std::size_t>(Mode::Kernel)][i];
            swatch.colour = colours[place];
            swatch.safe_colour = safe_colour(place);
        }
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
