#include "engine/analysis/overhead.hpp"

namespace taskscope {

Ns time_lost_to_writer_ns(const Process& process) {
    Ns lost_ns = 0;
    for (const ThreadUsage& usage : process.usage)
        lost_ns += std::clamp<Ns>(usage.queued_ns, 0, process.health.drainer_cpu_ns - lost_ns);
    return lost_ns;
}

std::optional<Overhead> overhead_of(const Trace& trace) {
    std::optional<Ns> most_ns;
    for (const Process& process : trace.processes) {
        const Health& health = process.health;
        if (health.recording_ns == kUnobserved) continue;
        const auto workers = static_cast<Ns>(std::max<std::size_t>(process.worker_count(), 1));
        const Ns whole_ns = health.recording_ns + (health.stalled_ns + time_lost_to_writer_ns(process)) / workers;
        // A window is given its share.
        const double kept = ratio(process.duration_ns, process.whole_duration_ns.value_or(process.duration_ns));
        most_ns = std::max(most_ns.value_or(0), std::min(scaled(whole_ns, kept), process.duration_ns));
    }
    return most_ns ? std::optional(Overhead{*most_ns, ratio(*most_ns, trace.wall_ns())}) : std::nullopt;
}

}  // namespace taskscope
