#include "engine/predict/exposure.hpp"

#include <sstream>

#include "engine/analysis/loops.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "trace/model/properties.hpp"

namespace taskscope {
namespace {

constexpr double kDenseFlopsPerNs = 8;
// For each doubling of the busy workers.
constexpr double kClockAndCacheLoss = 0.04;
constexpr double kMemoryLoss = 0.10;
// Once, from one busy worker to two: a virtual machine's cores may be hyperthreads, of one core or beside a
// neighbour's.
constexpr double kSharedCoreLoss = 0.25;
constexpr double kWorkersThatSaturateMemory = 5;

double assumed_for_arithmetic(double busy) { return 1 + kClockAndCacheLoss * std::log2(busy); }

double assumed_for_memory(double busy) {
    return std::max(1 + kMemoryLoss * std::log2(busy), busy / kWorkersThatSaturateMemory);
}

double cache_pressure_of(const Process& process) {
    const double pressure =
        ratio(number_property_of(process, "resident_bytes"), number_property_of(process, "cache_bytes"));
    return pressure > 0 ? std::min(pressure, 1.0) : 1;
}

TimeMix mix_of(const CoreUse& use) {
    const Ns system_ns = use.system_ns().value_or(0);
    return {ratio(use.on_core_ns() - system_ns, use.total_ns), ratio(system_ns, use.total_ns),
            ratio(use.preempted_ns(), use.total_ns)};
}

// Without samples, the kernel's account still tells a program that sleeps.
TimeMix mix_by_usage(const Process& process, Ns work_ns) {
    Ns cpu_ns = 0;
    for (const ThreadUsage& usage : process.usage) cpu_ns += std::max<Ns>(0, usage.cpu_ns);
    return {cpu_ns > 0 ? std::min(1.0, ratio(cpu_ns, work_ns)) : 1};
}

}  // namespace

Contention::Contention(const Process& process)
    : cache_pressure_(cache_pressure_of(process)), is_virtual_(!property_of(process, "virtual").empty()) {
    std::istringstream text(property_of(process, "probe"));
    for (Probed point; text >> point.threads >> point.arithmetic >> point.bandwidth;) {
        if (probe_.empty()) probe_.emplace_back();
        if (point.threads > probe_.back().threads)
            probe_.push_back({point.threads, std::clamp(point.arithmetic, 1.0, point.threads),
                              std::clamp(point.bandwidth, 1.0, point.threads)});
    }
}

double Contention::probed(double Probed::*slowdown, double (*assumed)(double), double busy) const {
    if (probe_.empty()) return assumed(busy) * (is_virtual_ ? 1 + kSharedCoreLoss * std::min(1.0, std::log2(busy)) : 1);
    const auto above = std::ranges::upper_bound(probe_, busy, {}, &Probed::threads);
    const Probed& below = *std::prev(above);
    if (above == probe_.end()) return below.*slowdown * assumed(busy) / assumed(below.threads);
    return std::lerp(below.*slowdown, (*above).*slowdown, (busy - below.threads) / (above->threads - below.threads));
}

double Contention::of_arithmetic(double busy) const {
    return probed(&Probed::arithmetic, assumed_for_arithmetic, busy);
}

double Contention::of_memory(double busy) const {
    const double least = of_arithmetic(busy);
    return std::lerp(least, std::max(least, probed(&Probed::bandwidth, assumed_for_memory, busy)), cache_pressure_);
}

Exposure exposure_of(const Process& process, const StrandGraph& graph) {
    Column<LabelId, Ns> total_ns(process.labels.size(), 0);
    Ns work_ns = 0;
    Exposure exposure{Contention(process)};
    for (const TaskId task : process.tasks.ids()) {
        work_ns += process.own_ns(task);
        if (process.tasks.kind[task] != TaskKind::Thread) total_ns[process.tasks.kernel[task]] += process.own_ns(task);
    }
    for (const LoopTotals& loop : loops_of(process, graph).all) exposure.barriers += loop.count;
    const SampledProfile sampled = sampled_profile_of(process, Phases(process));
    CoreUse all = sampled.executing;
    all.add(sampled.serial);
    exposure.whole = sampled.splits_executing() ? mix_of(all) : mix_by_usage(process, work_ns);
    exposure.outside = sampled.has_events() && sampled.serial.total_ns > 0 ? mix_of(sampled.serial) : exposure.whole;
    exposure.kernels.resize(process.labels.size(), exposure.whole);
    for (const LabelId label : process.labels.ids()) {
        const std::string& name = process.labels[label].name;
        for (const NamedUse* list : {&sampled.kernels, &sampled.parallel_regions}) {
            if (!sampled.has_events() || total_ns[label] == 0 || !list->uses.contains(name)) continue;
            if (const std::optional<CoreUse> use = list->of(name, total_ns[label]))
                exposure.kernels[label] = mix_of(*use);
        }
    }
    return exposure;
}

bool exceeds_cache(const Process& process) { return cache_pressure_of(process) >= 1; }

bool is_dense_arithmetic(double flops, Ns time_ns) { return ratio(flops, time_ns) >= kDenseFlopsPerNs; }

}  // namespace taskscope
