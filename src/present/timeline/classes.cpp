#include "present/timeline/classes.hpp"

#include "present/timeline/palette.hpp"

namespace taskscope {
namespace {

constexpr std::int64_t kCycle = 8;
constexpr std::array kSlackLimits{0.001, 0.02, 0.1, 0.3};  // of the span

Swatch plain(std::string name, std::string_view colour) {
    return {std::move(name), std::string(colour), std::string(colour)};
}

std::vector<Swatch> cyclic(std::string_view noun) {
    std::vector<Swatch> swatches;
    for (std::int64_t i = 0; i < kCycle; ++i)
        swatches.push_back(plain(fmt::format("{}, {}, …", i, i + kCycle), safe_colour(static_cast<std::size_t>(i))));
    swatches.push_back(plain(fmt::format("no {}", noun), kNeutralColour));
    return swatches;
}

Category in_cycle(std::optional<std::int64_t> value) {
    return static_cast<Category>(kFirstClass + (value ? (*value % kCycle + kCycle) % kCycle : kCycle));
}

}  // namespace

std::string_view name_of(Mode mode) {
    constexpr std::array<std::string_view, kModes.size()> kNames{"kernel", "sequence", "iteration", "slack",
                                                                 "outliers"};
    return kNames[static_cast<std::size_t>(mode)];
}

Legend::Legend(const Summary& summary) {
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

    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        const TaskTable& tasks = summary.trace.processes[i].tasks;
        if (tasks.sequence.used()) swatches_of(Mode::Sequence) = cyclic("sequence");
        if (tasks.iteration.used()) swatches_of(Mode::Iteration) = cyclic("iteration");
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

TaskClasses::TaskClasses(const ProcessAnalysis& analysis, const Legend& legend)
    : tasks_(analysis.process.tasks),
      kernel_classes_(legend.of(Mode::Kernel).size()),
      span_ns_(analysis.work() ? analysis.work()->span_ns : 0),
      outlier_(tasks_.size(), 0) {
    for (const Label& label : analysis.process.labels) by_label_.push_back(legend.category_of_name(label.name));
    if (analysis.graph())
        slack_ns_ = slack_of_tasks(analysis.process, *analysis.graph(), observed_weights(analysis.process));
    for (const Outlier& outlier : analysis.spread().outliers) outlier_[outlier.task] = outlier.stands_out() ? 1 : 0;
}

Category TaskClasses::of(TaskId task, Mode mode) const {
    switch (mode) {
        case Mode::Kernel: return by_label_[tasks_.kernel[task]];
        case Mode::Sequence: return in_cycle(tasks_.sequence[task]);
        case Mode::Iteration: return in_cycle(tasks_.iteration[task]);
        case Mode::Outliers: return is_outlier(task) ? kFirstClass : kFirstClass + 1;
        case Mode::Slack: break;
    }
    if (slack_ns_.empty()) return category_of(Cause::Executing);
    const double share = ratio(slack_ns_[task], span_ns_);
    return static_cast<Category>(
        kFirstClass + (std::upper_bound(kSlackLimits.begin(), kSlackLimits.end(), share) - kSlackLimits.begin()));
}

}  // namespace taskscope
