#include "engine/query/diff.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

namespace taskscope {
namespace {

Ns per_worker(const Summary& summary, Ns worker_time_ns) {
    return summary.workers == 0 ? 0 : worker_time_ns / static_cast<Ns>(summary.workers);
}

// A foreign trace may charge nothing to a cause only because it cannot see it.
bool tells(const Summary& summary, Cause cause) {
    const Unobserved& unobserved = summary.main_process().unobserved;
    if (summary.time[cause] > 0 || cause == Cause::Executing || cause == Cause::Unknown) return true;
    if (cause == Cause::Transfer) return unobserved.transfers.empty();
    if (cause == Cause::Submission || cause == Cause::Runtime) {
        if (!unobserved.submissions.empty()) return false;
    }
    return unobserved.edges.empty();
}

std::vector<DiffRow> diff_causes(const Summary& a, const Summary& b) {
    std::vector<DiffRow> rows;
    DiffRow rest{"outside workers", a.trace.wall_ns(), b.trace.wall_ns()};
    for (const Cause cause : kCauses) {
        rows.push_back({std::string(name_of(cause)), per_worker(a, a.time[cause]), per_worker(b, b.time[cause])});
        rows.back().a_known = tells(a, cause);
        rows.back().b_known = tells(b, cause);
        rest.a_ns -= rows.back().a_ns;
        rest.b_ns -= rows.back().b_ns;
    }
    rows.push_back(rest);
    return rows;
}

std::vector<DiffRow> diff_kernels(const Summary& a, const Summary& b) {
    std::map<std::string, DiffRow> by_id;
    for (const auto list : {&Profile::kernels, &Profile::parallel_regions}) {
        const std::string prefix = list == &Profile::kernels ? "" : "parallel ";
        for (const bool first : {true, false}) {
            const Summary* side = first ? &a : &b;
            const BigVector<NamedTimes>& kernels = side->profile.*list;
            const std::vector<std::string> ids = ids_of(kernels);
            for (std::size_t i = 0; i < ids.size(); ++i) {
                const Durations& durations = kernels[i].durations;
                DiffRow& row = by_id[prefix + ids[i]];
                row.name = prefix + kernels[i].name;
                row.id = prefix + ids[i];
                (first ? std::tie(row.a_ns, row.a_calls, row.a_mean_ns)
                       : std::tie(row.b_ns, row.b_calls, row.b_mean_ns)) =
                    std::tuple(per_worker(*side, durations.total_ns()), durations.count(), durations.mean_ns());
            }
        }
    }
    std::vector<DiffRow> rows;
    rows.reserve(by_id.size());
    for (auto& [id, row] : by_id) rows.push_back(std::move(row));
    std::stable_sort(rows.begin(), rows.end(), [](const DiffRow& x, const DiffRow& y) {
        return std::abs(x.change_ns()) > std::abs(y.change_ns());
    });
    return rows;
}

std::vector<std::pair<std::string, std::string>> settings_of(const Summary& summary) {
    const Process& process = summary.main_process();
    std::vector<std::pair<std::string, std::string>> settings;
    for (const Runtime& runtime : process.runtimes) {
        if (!runtime.scheduler.empty()) settings.emplace_back(runtime.name + "'s scheduler", runtime.scheduler);
        if (!runtime.version.empty()) settings.emplace_back(runtime.name + "'s version", runtime.version);
    }
    for (const std::string& setting : process.environment) {
        const std::size_t equals = std::min(setting.find('='), setting.size());
        settings.emplace_back(setting.substr(0, equals), setting.substr(std::min(equals + 1, setting.size())));
    }
    if (process.cores > 0) settings.emplace_back("allowed cores", std::to_string(process.cores));
    return settings;
}

// A foreign trace does not tell a setting that is absent from one that it left out.
std::vector<ChangedSetting> diff_settings(const Summary& a, const Summary& b) {
    std::vector<ChangedSetting> settings;
    for (const auto& [summary, side] : {std::pair(&a, &ChangedSetting::a), std::pair(&b, &ChangedSetting::b)}) {
        for (const auto& named : settings_of(*summary)) {
            auto same = std::find_if(settings.begin(), settings.end(),
                                     [&](const ChangedSetting& other) { return other.name == named.first; });
            if (same == settings.end()) same = settings.insert(same, {named.first});
            (*same).*side = named.second;
        }
    }
    const bool foreign = !a.trace.source.format.empty() || !b.trace.source.format.empty();
    std::erase_if(settings, [&](const ChangedSetting& s) { return s.a == s.b || (foreign && !(s.a && s.b)); });
    return settings;
}

std::size_t workers_of(const Trace& trace) {
    std::size_t workers = 0;
    for (const Process& process : trace.processes) workers += process.worker_count();
    return workers;
}

}  // namespace

std::vector<std::string> objections_to_comparing(const Trace& a, const Trace& b) {
    std::vector<std::string> objections;
    for (const Trace* trace : {&a, &b}) {
        if (!trace->complete()) objections.push_back(trace->path + " is incomplete");
        if (!trace->processes.front().unobserved.times.empty()) objections.push_back(trace->path + " holds no times");
    }
    const Process& x = a.processes.front();
    const Process& y = b.processes.front();
    if (x.host != y.host || x.processor != y.processor)
        objections.push_back(fmt::format("the runs are from different machines ({} and {})", x.host, y.host));
    if (workers_of(a) != workers_of(b))
        objections.push_back(fmt::format("the runs have {} and {} workers", workers_of(a), workers_of(b)));
    return objections;
}

std::string describe_unmatched(const std::vector<std::string>& kernels) {
    constexpr std::size_t kMostNamed = 8;
    return fmt::format("{} ran on one side only, and so could not be compared: {}{}",
                       count_of(kernels.size(), "kernel"),
                       fmt::join(std::span(kernels).first(std::min(kernels.size(), kMostNamed)), ", "),
                       kernels.size() > kMostNamed ? ", ..." : "");
}

Diff diff_of(const Summary& a, const Summary& b) {
    for (const Summary* summary : {&a, &b}) {
        if (const std::string& because = summary->main_process().unobserved.times; !because.empty())
            throw InputError("a comparison with {} is unavailable, because {}", summary->trace.path, because);
    }
    Diff diff{a,
              b,
              diff_causes(a, b),
              diff_kernels(a, b),
              {},
              objections_to_comparing(a.trace, b.trace),
              diff_settings(a, b)};
    const auto compare = [&](const std::string& what, std::uint64_t x, std::uint64_t y) {
        if (x != y)
            diff.graph_differences.push_back(fmt::format("{}: {} and {}", what, format_count(x), format_count(y)));
    };
    compare("tasks", a.profile.tasks, b.profile.tasks);
    if (a.edges && b.edges) compare("edges", *a.edges, *b.edges);
    if (a.work && b.work && a.knows_depth && b.knows_depth) compare("depth", a.work->depth, b.work->depth);
    std::vector<std::string> unmatched;
    for (const DiffRow& row : diff.kernels) {
        // A parallel region has one call per worker.
        if (!row.name.starts_with("parallel ")) compare("calls of " + row.name, row.a_calls, row.b_calls);
        if (row.a_calls == 0 || row.b_calls == 0) unmatched.push_back(row.name);
    }
    if (!unmatched.empty()) diff.warnings.push_back(describe_unmatched(unmatched));
    for (const Summary* summary : {&a, &b}) {
        if (!summary->idle_explained)
            diff.warnings.push_back(fmt::format("the causes of idle time in {} are unavailable, because {}",
                                                summary->trace.path, summary->work.because()));
    }
    return diff;
}

}  // namespace taskscope
