#include "engine/series/knobs.hpp"

#include <set>

#include "engine/series/worker_variables.hpp"

namespace taskscope {
namespace {

struct Candidate {
    Knob knob;
    bool applies = true;
    std::vector<std::string_view> remedies;  // the findings that it may help against
};

std::vector<Setting> values_of(const std::string& variable, const std::vector<std::string>& values) {
    std::vector<Setting> choices;
    choices.reserve(values.size());
    for (const std::string& value : values) choices.push_back({{variable, value}});
    return choices;
}

bool has(const RunFigures& run, const std::string& variable, const std::string& value) {
    return std::ranges::binary_search(run.environment, variable + "=" + value);
}

// As many as there are cores, half of that, and one; not for a job, whose ranks share the cores in ways of their own.
std::vector<Setting> worker_choices(const RunFigures& run, bool openmp) {
    const std::vector<std::string> variables = worker_variables_for(&run);
    const std::size_t most =
        run.workers == run.workers_per_process ? run.cores : std::min(run.cores, run.workers_per_process);
    std::vector<Setting> choices;
    for (const std::size_t count : std::set<std::size_t, std::greater<>>{most, most / 2, 1}) {
        if (count == 0 || count == run.workers_per_process || variables.empty()) continue;
        Setting setting{{variables.front(), std::to_string(count)}};
        // A program that sets its threads itself heeds only the limit.
        if (openmp && count < run.workers_per_process &&
            !has(run, "OMP_NUM_THREADS", std::to_string(run.workers_per_process)))
            setting["OMP_THREAD_LIMIT"] = std::to_string(count);
        choices.push_back(std::move(setting));
    }
    return choices;
}

}  // namespace

std::vector<Knob> knobs_for(const RunFigures& run) {
    const bool openmp = run.uses("OpenMP");
    std::vector<Candidate> candidates{
        {{"workers", worker_choices(run, openmp)},
         true,
         {"oversubscription", "tiny-tasks", "tiny-regions", "lock-contention"}},
        {{"allocator", {{{"MALLOC_MMAP_MAX_", "0"}, {"MALLOC_TRIM_THRESHOLD_", "4000000000"}}}}, true, {"page-faults"}},
        {{"huge pages", values_of("GLIBC_TUNABLES", {"glibc.malloc.hugetlb=1"})},
         run.exceeds_cache && std::getenv("GLIBC_TUNABLES") == nullptr,
         {"page-faults"}},
        {{"BLAS threads", {{{"OPENBLAS_NUM_THREADS", "1"}, {"MKL_NUM_THREADS", "1"}, {"BLIS_NUM_THREADS", "1"}}}},
         run.calls_blas,
         {"oversubscription"}},
        {{"scheduler", values_of("STARPU_SCHED", {"lws", "dmdas", "prio", "ws", "eager"})},
         run.uses("StarPU"),
         {"late-critical-tasks", "critical-path", "exposed-transfers", "tiny-tasks"}},
        {{"wait policy", values_of("OMP_WAIT_POLICY", {"active", "passive"})},
         openmp,
         {"tiny-regions", "oversubscription"}},
        {{"binding", {{{"OMP_PROC_BIND", "spread"}, {"OMP_PLACES", "cores"}}, {{"OMP_PROC_BIND", "false"}}}},
         openmp,
         {"oversubscription", "slow-worker", "outliers"}},
        {{"schedule", values_of("OMP_SCHEDULE", {"static", "guided", "dynamic,16", "dynamic,1"})},
         openmp && run.has_scheduled_loops,
         {"unbalanced-loop", "fine-schedule"}},
    };
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
        return std::ranges::find_first_of(run.findings, candidate.remedies) - run.findings.begin();
    });
    const bool is_bound = std::ranges::any_of(run.environment, [](const std::string& setting) {
        return setting.starts_with("OMP_PROC_BIND=") || setting.starts_with("OMP_PLACES=");
    });
    std::vector<Knob> knobs;
    for (Candidate& candidate : candidates) {
        std::erase_if(candidate.knob.choices, [&](const Setting& setting) {
            const auto holds = [&](const Setting::value_type& variable) {
                return has(run, variable.first, variable.second) || (variable.second == "false" && !is_bound) ||
                       std::ranges::find(run.runtimes, variable.second, &Runtime::scheduler) != run.runtimes.end();
            };
            return std::ranges::all_of(setting, holds);
        });
        if (candidate.applies && !candidate.knob.choices.empty()) knobs.push_back(std::move(candidate.knob));
    }
    return knobs;
}

}  // namespace taskscope
