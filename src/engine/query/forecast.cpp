#include "engine/query/forecast.hpp"

#include <set>
#include <sstream>

#include "base/number.hpp"
#include "base/text.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "engine/query/loop_query.hpp"
#include "engine/query/selection.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxWorkerCounts = 256;
constexpr double kExtremeSpeedup = 1000;

// Those that no kernel is named after.
std::set<std::string> function_names(const Trace& trace, const std::set<std::string>& kernels) {
    std::set<std::string> names;
    for (const Process& process : trace.processes) {
        if (!has_usable_events(process)) continue;
        for (const SampledFunction& function : process.samples.functions) {
            const auto kernel = kernels.lower_bound(function.name + " (");
            if (kernel == kernels.end() || !kernel->starts_with(function.name + " (")) names.insert(function.name);
        }
    }
    return names;
}

// A region is the second choice, a loop the third, and a function the last.
std::string whole_name_of(const OpenTrace& open, const std::string& name) {
    const Trace& trace = open.trace;
    std::set<std::string> kernels;
    std::set<std::string> regions;
    for (const Process& process : trace.processes) {
        for (const LabelId label : kernel_labels(process, true)) kernels.insert(process.labels[label].name);
        for (const LabelId label : region_labels(process)) regions.insert(process.labels[label].name);
        for (const Thread& thread : process.threads) {
            for (const FoldedCalls& calls : thread.folded_calls) regions.insert(process.labels[calls.name].name);
        }
    }
    const auto has_it = [&](const std::string& known) { return known.find(name) != std::string::npos; };
    std::erase_if(regions, [](const std::string& region) { return region.starts_with("MPI_"); });
    const bool is_region =
        std::none_of(kernels.begin(), kernels.end(), has_it) && std::any_of(regions.begin(), regions.end(), has_it);
    if (!is_region && std::none_of(kernels.begin(), kernels.end(), has_it)) {
        LoopNames loops;
        for (const ProcessAnalysis& own : open.processes) loops.add(own.process, own.graph() ? &*own.graph() : nullptr);
        if (loops.any_contains(name)) return loops.whole_name(name);
    }
    const std::size_t kernel_count = kernels.size();
    if (std::none_of(kernels.begin(), kernels.end(), has_it)) kernels.merge(function_names(trace, kernels));
    const std::set<std::string>& known = is_region ? regions : kernels;
    const std::vector<std::string> names(known.begin(), known.end());
    return names[find_name(names, name,
                           is_region                       ? "region"
                           : kernels.size() > kernel_count ? "kernel or function"
                                                           : "kernel")];
}

void add_notes(const RunModel& run, Forecast& result) {
    const ReplayModel& model = run.parts.front();
    const auto any = [&](auto predicate) {
        return std::any_of(result.predictions.begin(), result.predictions.end(), predicate);
    };
    if (const std::string& because = model.process.unobserved.submitters; !because.empty())
        result.notes.push_back("all tasks are taken to be submitted at once, because " + because);
    if (any([](const Prediction& p) { return p.divided_loops; }))
        result.notes.emplace_back(
            "parallel loops are shared out by their iterations and schedule, or else in proportion");
    if (any([&](const Prediction& p) { return p.workers != result.observed_workers; })) {
        result.notes.emplace_back("each worker is taken to have a core of its own");
        if (model.workers_by_kind.size() > 1)
            result.notes.emplace_back(
                "only the number of CPU workers changes, and each task stays on its kind of worker");
    }
}

}  // namespace

std::string Forecast::limit_of(const Prediction& prediction) const {
    if (prediction.doubts.empty()) return "";
    switch (prediction.doubts.front().assumption) {
        case Assumption::Noise:
            return fmt::format("the machine's noise from run to run{}",
                               fit && fit->noise ? "" : "; give `predict` repeated runs to measure it");
        case Assumption::Scheduling: return "the order in which the runtime would take the tasks";
        case Assumption::Hardware:
            return fmt::format(
                "how much the workers slow one another, through shared cores, memory bandwidth, caches and the clock; "
                "{}",
                fit      ? "a sweep on more workers measures it"
                : probed ? "`taskscope sweep` measures it"
                         : "`taskscope sweep` measures it, and `run --probe` bounds it");
        case Assumption::System:
            return "the time in page faults and system calls, in which threads hold one another up; `taskscope sweep` "
                   "measures it";
        case Assumption::Runtime:
            return "what the runtime costs for each of so many tasks and barriers on another count; `taskscope sweep` "
                   "measures it";
        case Assumption::Loops:
            return "whether the longest loop divides: the compiler inlined it, so it may have few iterations, or be a "
                   "`master`; record on more threads, or build with clang";
        case Assumption::Input: return "whether this input slows down as the one that was swept did";
    }
    return "";
}

bool has_task_runtime(const Trace& trace) {
    return !std::all_of(trace.processes.begin(), trace.processes.end(),
                        [](const Process& p) { return p.communication.rank_is_worker || threads_are_workers(p); });
}

Forecast forecast(const OpenTrace& open, const ForecastRequest& request) {
    constexpr const char* kRanksAreFixed = "one run cannot tell the time on another number of ranks";
    const Process& main = open.main().process;
    if (!main.unobserved.times.empty())
        throw InputError("a prediction is unavailable, because {}", main.unobserved.times);
    Forecast result{.observed_ns = open.trace.wall_ns(),
                    .observed_workers = main.worker_count(),
                    .balance = request.balance,
                    .instant_network = request.instant_network,
                    .fit = request.fit};
    if (const std::optional<ReducedJob>& job = open.job()) result.ranks = job->summary.ranks.size();
    if (result.ranks == 0 && (request.balance || request.instant_network))
        throw InputError("--balance and --network are for the ranks of an MPI job, and {} has none", open.trace.path);
    for (const auto& [name, factor] : request.speedups) result.speedups.emplace_back(whole_name_of(open, name), factor);
    const Available<Baseline>& baseline = open.baseline();
    if (!baseline) {
        result.unavailable = baseline.because();
        return result;
    }
    const RunModel& model = *open.model();
    result.observed_workers = 0;
    for (const ReplayModel& part : model.parts)
        result.observed_workers = std::max(result.observed_workers, part.observed.workers);
    result.replay_error = baseline->error;
    if (devices_are_workers(main)) result.observed_workers = main.worker_count();
    const bool asks_other_count =
        std::ranges::any_of(request.workers, [&](std::size_t count) { return count != result.observed_workers; });
    if (devices_are_workers(main) && asks_other_count) {
        result.unavailable = "the program chooses each kernel's GPU itself; ask for --speedup";
        return result;
    }
    if (threads_are_workers(main) && asks_other_count) {
        result.unavailable =
            "the program shares out its work itself, so one run cannot tell the time on another number of threads";
        return result;
    }
    if (!has_task_runtime(open.trace) && !threads_are_workers(main) &&
        std::any_of(request.workers.begin(), request.workers.end(), [](std::size_t count) { return count != 1; })) {
        result.unavailable = fmt::format(
            "these ranks have no threads to vary, and {}; ask for --balance, --network instant or --speedup",
            kRanksAreFixed);
        return result;
    }
    std::vector<std::optional<std::size_t>> counts(request.workers.begin(), request.workers.end());
    if (counts.empty()) counts.emplace_back();
    std::vector<Exposure> exposures;
    for (const ReplayModel& part :
         request.with_range && baseline->trusted() ? std::span(model.parts) : std::span<const ReplayModel>())
        exposures.push_back(exposure_of(part.process, part.graph));
    for (const std::optional<std::size_t> workers : counts) {
        Prediction& prediction =
            result.predictions.emplace_back(predict(model, *baseline,
                                                    {workers, result.speedups, request.balance, request.instant_network,
                                                     request.fit ? &*request.fit : nullptr, exposures}));
        if (devices_are_workers(main)) prediction.workers = result.observed_workers;
        if (!prediction.predicted_ns)
            result.unavailable = fmt::format("the replay deadlocks on {}", count_of(prediction.workers, "worker"));
    }
    if (!baseline->trusted())
        result.unavailable =
            fmt::format("a replay of the run as it was misses its time by {}", format_percent(baseline->error));
    result.probed = std::ranges::any_of(exposures, [](const Exposure& own) { return own.contention.is_probed(); });
    if (result.probed) result.notes.emplace_back("the range uses the probe of this machine that the trace holds");
    add_notes(model, result);
    if (result.ranks > 0) {
        result.notes.push_back(
            fmt::format("these times are the whole job's, and workers are counted per rank; {}", kRanksAreFixed));
    } else if (model.parts.size() > 1) {
        result.notes.emplace_back("these times are the whole run's, and workers are counted per process");
    }
    return result;
}

std::vector<std::size_t> parse_worker_counts(const std::string& text) {
    std::vector<std::size_t> counts;
    std::istringstream items(text + ",");
    for (std::string item; std::getline(items, item, ',');) {
        const std::size_t dash = item.find('-');
        const auto first = parse_number<std::size_t>(item.substr(0, dash));
        const auto last = dash == std::string::npos ? first : parse_number<std::size_t>(item.substr(dash + 1));
        if (!first || !last || *first == 0 || *first > *last || *last > kMaxSimulatedWorkers) {
            throw UsageError("--workers takes counts from 1 to {}, as in 8 or 1,2,4 or 1-16; '{}' is none",
                             kMaxSimulatedWorkers, item);
        }
        for (std::size_t count = *first; count <= *last; ++count) counts.push_back(count);
        if (counts.size() > kMaxWorkerCounts) throw UsageError("--workers takes at most {} counts", kMaxWorkerCounts);
    }
    return counts;
}

std::pair<std::string, double> parse_speedup(const std::string& text) {
    const std::size_t equals = text.rfind('=');
    const auto factor = equals == std::string::npos || equals == 0
                            ? std::nullopt
                            : parse_number<double>(std::string_view(text).substr(equals + 1));
    if (!factor || !(*factor >= 1 / kExtremeSpeedup && *factor <= kExtremeSpeedup * kExtremeSpeedup)) {
        throw UsageError(
            "--speedup takes KERNEL=FACTOR with a factor from 0.001 to 1000000, as in gemm=2; '{}' is not that", text);
    }
    return {text.substr(0, equals), *factor};
}

}  // namespace taskscope
