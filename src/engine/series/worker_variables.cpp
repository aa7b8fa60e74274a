#include "engine/series/worker_variables.hpp"

#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

constexpr std::string_view kOpenMp = "OpenMP";

// By the runtime that heeds each.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> kWorkerVariables{{
    {kOpenMp, "OMP_NUM_THREADS"},
    {kOpenMp, "NUMBA_NUM_THREADS"},
    {kOpenMp, "KOKKOS_NUM_THREADS"},
    {"StarPU", "STARPU_NCPU"},
    {"QUARK", "QUARK_NUM_THREADS"},
    {"QUARK", "PLASMA_NUM_THREADS"},
    {"PLASMA", "PLASMA_NUM_THREADS"},
    {"PaRSEC", "PARSEC_MCA_runtime_num_cores"},
    {"oneTBB", "NUMBA_NUM_THREADS"},
    {kPlainThreads, "OMP_NUM_THREADS"},  // OpenBLAS's own threads go by it too
    {kPlainThreads, "NUMBA_NUM_THREADS"},
    {kPlainThreads, "DASK_NUM_WORKERS"},
}};

}  // namespace

bool sets_workers(std::string_view variable) {
    return std::ranges::any_of(kWorkerVariables, [&](const auto& known) { return known.second == variable; });
}

std::vector<std::string> worker_variables_for(const RunFigures* run) {
    std::vector<std::string> names;
    for (const auto& [runtime, variable] : kWorkerVariables) {
        const bool heeded = run == nullptr || run->runtimes.empty() || run->uses(runtime);
        if (heeded && std::ranges::find(names, variable) == names.end()) names.emplace_back(variable);
    }
    return names;
}

bool counts_its_cores(const RunFigures& run) { return run.uses("oneTBB"); }

}  // namespace taskscope
