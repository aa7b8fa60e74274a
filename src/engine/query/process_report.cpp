#include "engine/query/process_report.hpp"

#include "trace/cluster/packing.hpp"

namespace taskscope {

template <typename Archive>
void serialize(Archive& archive, Runtime& runtime) {
    archive(runtime.name, runtime.version, runtime.scheduler);
}

template <typename Archive>
void serialize(Archive& archive, Worker& worker) {
    archive(worker.id, worker.name, worker.kind, worker.memory_node, worker.dedicated, worker.lifetime, worker.slot);
}

template <typename Archive>
void serialize(Archive& archive, Thread& thread) {
    archive(thread.name, thread.system_id, thread.main, thread.lifetime, thread.worker);
}

template <typename Archive>
void serialize(Archive& archive, ThreadUsage& usage) {
    archive(usage.system_id, usage.cpu_ns, usage.queued_ns, usage.allowed_cpus);
}

template <typename Archive>
void serialize(Archive& archive, Health& health) {
    archive(health.unfinished, health.gap, health.intact_until_ns, health.stalled_ns, health.drainer_cpu_ns,
            health.recording_ns, health.unmatched_records, health.backward_steps, health.warnings);
}

template <typename Archive>
void serialize(Archive& archive, Communication& own) {
    archive(own.observed, own.rank_is_worker, own.ranks, own.clock, own.others_left_out);
}

template <typename Archive>
void serialize(Archive& archive, Process& process) {
    archive(process.file, process.command, process.host, process.processor, process.clock_domain, process.environment,
            process.properties, process.rank, process.system_id, process.cores, process.origin_ns, process.duration_ns,
            process.whole_duration_ns, process.runtimes, process.memory_nodes, process.usage, process.communication,
            process.health);
    archive(process.measurements.folded);
    Unobserved& unobserved = process.unobserved;
    archive(unobserved.times, unobserved.edges, unobserved.submissions, unobserved.submitters, unobserved.transfers);
    std::size_t threads = process.threads.size();
    archive(threads);
    if constexpr (Archive::is_loading::value) process.threads.resize(threads);
    for (Thread& thread : process.threads) archive(thread);
}

template <typename Archive>
void serialize(Archive& archive, Durations& durations) {
    std::vector<Durations::Bucket> buckets = durations.buckets();
    Ns total_ns = durations.total_ns();
    Ns min_ns = durations.min_ns();
    archive(buckets, total_ns, min_ns);
    if constexpr (Archive::is_loading::value) durations = Durations::restore(buckets, total_ns, min_ns);
}

template <typename Archive>
void serialize(Archive& archive, NamedTimes& times) {
    std::string source = times.source;
    archive(times.name, source, times.durations, times.flops);
    if constexpr (Archive::is_loading::value) times.source = std::move(source);
}

template <typename Archive>
void serialize(Archive& archive, CounterTotals& counter) {
    archive(counter.name, counter.samples, counter.min, counter.max, counter.last);
}

template <typename Archive>
void serialize(Archive& archive, Rated& rated) {
    archive(rated.durations, rated.flops, rated.bytes);
}

template <typename Archive>
void serialize(Archive& archive, NamedDetail& detail) {
    archive(detail.bytes, detail.library_ns, detail.sizes, detail.events);
}

template <typename Archive>
void serialize(Archive& archive, MonitorSums& sums) {
    archive(sums.runs, sums.time_ns, sums.cycles, sums.events);
}

template <typename Archive>
void serialize(Archive& archive, MonitorTotals& totals) {
    archive(totals.all, totals.by_thread);
}

template <typename Archive>
void serialize(Archive& archive, Profile& profile) {
    archive(profile.kernels, profile.regions, profile.parallel_regions, profile.counters, profile.measured.kernels,
            profile.measured.regions, profile.measured.monitors, profile.tasks, profile.unfinished_tasks,
            profile.transfer_count, profile.transfer_bytes);
}

template <typename Archive>
void serialize(Archive& archive, ProcessAnalysis& analysis) {
    TimeAccount& time = analysis.time;
    archive(analysis.workers, analysis.profile, analysis.edges, analysis.work, analysis.task_work_ns,
            analysis.model_bytes, time.idle_explained, time.total, time.workers);
}

std::string pack_report(const ProcessAnalysis& analysis) {
    const auto area_ns = analysis.area ? std::optional(analysis.area->time_ns) : std::nullopt;
    const auto backward_edges = analysis.graph ? std::optional(analysis.graph->backward_edges) : std::nullopt;
    return cluster::pack(analysis.process, analysis, area_ns, backward_edges, analysis.graph.because());
}

std::unique_ptr<ProcessAnalysis> unpack_report(std::string parcel, Process& process) {
    auto analysis = std::make_unique<ProcessAnalysis>(process);
    std::optional<Ns> area_ns;
    std::optional<std::uint64_t> backward_edges;
    std::string no_graph_because;
    cluster::unpack(std::move(parcel), process, *analysis, area_ns, backward_edges, no_graph_because);
    if (area_ns) analysis->area = AreaBound{*area_ns};
    analysis->graph = Unavailable{no_graph_because};
    if (backward_edges) analysis->graph = StrandGraph{.backward_edges = *backward_edges};
    return analysis;
}

}  // namespace taskscope
