#include "present/timeline/what_ifs.hpp"

#include <set>

namespace taskscope {

WhatIfs what_ifs_of(const Summary& summary) {
    constexpr std::size_t kMostStrandsForAGrid = 20'000;
    constexpr std::size_t kMostKernels = 100;
    const Process& main = summary.main_process();
    WhatIfs result{.unavailable = main.unobserved.times};
    if (result.unavailable.empty() && !summary.baseline) result.unavailable = summary.baseline.because();
    std::size_t strands = 0;
    for (const Process& process : summary.trace.processes) strands += process.strands.size();
    result.small = strands <= kMostStrandsForAGrid;
    result.workers_vary = has_task_runtime(summary.trace) && !devices_are_workers(main);
    for (const ProcessReport& own : summary.processes)
        result.observed_workers = std::max(result.observed_workers, own.workers);
    std::set<std::size_t> counts{result.observed_workers};
    if (result.workers_vary) counts.insert({2 * result.observed_workers, 4 * result.observed_workers});
    if (result.workers_vary && result.small) counts.insert({1, 2, 4, 8, 16, 32, 64, 128});
    std::erase_if(counts, [](std::size_t count) { return count > kMaxSimulatedWorkers; });
    result.workers.assign(counts.begin(), counts.end());
    for (const auto* list : {&summary.profile.kernels, &summary.profile.parallel_regions}) {
        for (std::size_t i = 0; i < list->size() && result.kernels.size() < kMostKernels; ++i)
            result.kernels.push_back((*list)[i].name);
    }
    return result;
}

}  // namespace taskscope
