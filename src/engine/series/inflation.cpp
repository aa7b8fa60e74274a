#include "engine/series/inflation.hpp"

#include "base/text.hpp"
#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

constexpr double kLeastSlowdown = 1.15;
constexpr double kLeastKernelLoss = 0.02;  // of the run
constexpr double kLeastLoss = 0.1;
constexpr double kMostOfIt = 0.5;
constexpr std::int64_t kLeastFaults = 10'000;

struct ResourceRow {
    std::string_view name;
    std::string_view sign;
    std::string_view remedy;
};

// In the order of the enumeration.
constexpr std::array<ResourceRow, 6> kResources{{
    {"bandwidth", "memory bandwidth: it stays on its core, and the data do not fit in the cache",
     "Do more with each block of data while it is in the cache: fuse loops, or work in tiles."},
    {"false-sharing",
     "false sharing, or other cache lines that threads write in turn: it stays on its core, and the data fit in the "
     "cache",
     "Give each thread's counters and partial results a cache line of their own, or keep them in local variables."},
    {"page-faults", "page faults: the added time is in the kernel, where threads that map memory hold one another up",
     "Allocate buffers once and reuse them, or have malloc keep freed memory: MALLOC_MMAP_MAX_=0 "
     "MALLOC_TRIM_THRESHOLD_=4000000000."},
    {"shared-cores", "shared cores: its threads wait for a core, or are hyperthreads of one",
     "Run one worker for each physical core that is free, and bind them: OMP_PLACES=cores OMP_PROC_BIND=spread."},
    {"blocking", "a file, a device or a lock: the added time is asleep or in system calls",
     "Take input, output and other system calls out of the parallel part."},
    {"more-work", "the algorithm: on more workers it runs more often",
     "Look for work that each worker repeats, or that grows with their number."},
}};

const ResourceRow& row_of(Resource resource) { return kResources[static_cast<std::size_t>(resource)]; }

Resource resource_of(const KernelFigures& before, const KernelFigures& after, const RunFigures& run) {
    const auto explains = [&](Ns more_ns) { return ratio(more_ns, after.total_ns - before.total_ns) > kMostOfIt; };
    if (before.use && after.use) {
        const auto in_kernel_ns = [](const CoreUse& use) { return use.system_ns().value_or(0) + use.blocked_ns(); };
        if (explains(after.use->preempted_ns() - before.use->preempted_ns())) return Resource::SharedCores;
        if (explains(in_kernel_ns(*after.use) - in_kernel_ns(*before.use)))
            return after.use->page_faults() >= kLeastFaults ? Resource::PageFaults : Resource::Blocking;
    }
    if (run.cores > 0 && run.workers_per_process > run.cores) return Resource::SharedCores;
    if (explains(scaled(before.total_ns, ratio(after.count, before.count) - 1))) return Resource::MoreWork;
    if (after.is_dense) return Resource::SharedCores;
    return run.exceeds_cache ? Resource::Bandwidth : Resource::FalseSharing;
}

// The run in which the kernel took its usual time.
const RunFigures& typical_for(const Repeats& repeats, const std::string& id) {
    const double usual_ns = median_of(repeats.totals_ns_of(id));
    return *std::ranges::min_element(repeats.runs, {}, [&](const RunFigures& run) {
        return std::abs(static_cast<double>(run.total_ns_of(id)) - usual_ns);
    });
}

}  // namespace

std::string_view name_of(Resource resource) { return row_of(resource).name; }

std::optional<Inflation> find_inflation(const SweepPoint& base, const SweepPoint& point) {
    const Ns wall_ns = point.repeats.median_ns();
    const std::map<std::string, KernelFigures>& kernels = base.repeats.median_run().kernels;
    Inflation found;
    for (const auto& [id, kernel] : kernels) {
        const std::vector<double> before_ns = base.repeats.totals_ns_of(id);
        const std::vector<double> after_ns = point.repeats.totals_ns_of(id);
        const double slowdown = ratio(median_of(after_ns), median_of(before_ns));
        const bool is_serial =
            id == kOtherCode && kernels.size() > 1 && point.workers() == point.repeats.median_run().workers_per_process;
        const Ns lost_ns =
            std::llrint(ratio(median_of(after_ns) - median_of(before_ns), is_serial ? 1 : point.workers()));
        const bool in_every_run = before_ns.size() > 2 && std::ranges::min(after_ns) > std::ranges::max(before_ns);
        // Disturbance only ever adds time, so the fastest runs must show it too.
        if (std::min(slowdown, ratio(std::ranges::min(after_ns), std::ranges::min(before_ns))) < kLeastSlowdown ||
            ratio(lost_ns, wall_ns) < kLeastKernelLoss || !(in_every_run || is_clearly_larger(before_ns, after_ns)))
            continue;
        const RunFigures& run = typical_for(point.repeats, id);
        found.kernels.push_back({kernel.name, kernel.source, slowdown, lost_ns,
                                 resource_of(typical_for(base.repeats, id).kernels.at(id), run.kernels.at(id), run)});
        found.gain_ns += lost_ns;
    }
    if (ratio(found.gain_ns, wall_ns) < kLeastLoss) return std::nullopt;
    std::ranges::sort(found.kernels, std::greater(), &InflatedKernel::lost_ns);
    const InflatedKernel& worst = found.kernels.front();
    found.title = "The same work takes longer on more workers";
    found.evidence =
        fmt::format("With {}, {} takes {:.2f} times as long as on {}. The likely cause is {}.", point.name, worst.name,
                    worst.slowdown, count_of(base.workers(), "worker"), row_of(worst.resource).sign);
    found.action = row_of(worst.resource).remedy;
    return found;
}

}  // namespace taskscope
