#include "engine/query/process_report.hpp"

#include <cereal/types/set.hpp>

#include "trace/cluster/packing.hpp"

namespace taskscope {

template <typename Archive>
void serialize(Archive& archive, Runtime& runtime) {
    archive(runtime.name, runtime.version, runtime.scheduler);
}

template <typename Archive>
void serialize(Archive& archive, Worker& worker) {
    archive(worker.id, worker.name, worker.kind, worker.memory_node, worker.dedicated, worker.lifetime, worker.slot,
            worker.device);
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
void serialize(Archive& archive, BlockedCall& call) {
    archive(call.name, call.site, call.peer, call.tag, call.since_ns);
}

template <typename Archive>
void serialize(Archive& archive, Communication& own) {
    archive(own.observed, own.rank_is_worker, own.ranks, own.clock, own.blocked, own.others_left_out);
}

template <typename Archive>
void serialize(Archive& archive, Process& process) {
    archive(process.file, process.command, process.host, process.processor, process.clock_domain, process.environment,
            process.properties, process.rank, process.system_id, process.cores, process.origin_ns, process.duration_ns,
            process.whole_duration_ns, process.runtimes, process.memory_nodes, process.usage, process.communication,
            process.health);
    archive(process.measurements.folded);
    Unobserved& unobserved = process.unobserved;
    archive(unobserved.times, unobserved.edges, unobserved.dependencies, unobserved.submissions, unobserved.submitters,
            unobserved.transfers);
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
    Ns shared_ns = durations.shared_ns();
    archive(buckets, total_ns, min_ns, shared_ns);
    if constexpr (Archive::is_loading::value) durations = Durations::restore(buckets, total_ns, min_ns, shared_ns);
}

template <typename Archive>
void serialize(Archive& archive, NamedTimes& times) {
    std::string source = times.source;
    archive(times.name, source, times.durations, times.flops, times.self_ns, times.executions);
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
void serialize(Archive& archive, DataVolume& volume) {
    archive(volume.read_bytes, volume.written_bytes, volume.moved_bytes);
}

template <typename Archive>
void serialize(Archive& archive, NamedDetail& detail) {
    archive(detail.bytes, detail.library_ns, detail.sizes, detail.volume, detail.events);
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
void serialize(Archive& archive, LockTotals& lock) {
    archive(lock.source, lock.waits, lock.wait_ns, lock.held_ns, lock.by_waiter_ns, lock.by_holder_ns);
}

template <typename Archive>
void serialize(Archive& archive, Profile& profile) {
    archive(profile.locks);
    archive(profile.kernels, profile.regions, profile.parallel_regions, profile.loops, profile.counters,
            profile.measured.kernels, profile.measured.regions, profile.measured.monitors, profile.tasks,
            profile.unfinished_tasks, profile.cancelled_tasks, profile.transfer_count, profile.transfer_bytes);
}

template <typename Archive>
void serialize(Archive& archive, FunctionKey& key) {
    archive(key.name, key.module, key.start);
}

template <typename Archive>
void serialize(Archive& archive, FunctionTimes& own) {
    archive(own.source, own.self_ns, own.with_callees_ns, own.serial_ns, own.path_ns, own.page_faults, own.lines_ns);
}

template <typename Archive>
void serialize(Archive& archive, ThreadUse& own) {
    archive(own.name, own.use, own.functions_ns);
}

template <typename Archive>
void serialize(Archive& archive, NamedUse& own) {
    archive(own.uses, own.untold);
}

template <typename Archive>
void serialize(Archive& archive, SampledProfile& own) {
    archive(own.method, own.lacking, own.has_callers, own.places_executing, own.has_path, own.executing, own.waiting,
            own.serial, own.kernels, own.parallel_regions, own.regions, own.threads, own.functions);
}

template <typename Archive>
void serialize(Archive& archive, AreaBound::Share& share) {
    archive(share.kernel, share.worker_kind, share.fraction);
}

template <typename Archive>
void serialize(Archive& archive, AreaBound& bound) {
    archive(bound.time_ns, bound.ideal_split);
}

template <typename Archive, typename T>
void serialize(Archive& archive, Available<T>& available) {
    std::optional<T> value = available ? std::optional(*available) : std::nullopt;
    std::string because = available.because();
    archive(value, because);
    if constexpr (Archive::is_loading::value) available = value ? Available<T>(*value) : Unavailable{because};
}

template <typename Archive>
void serialize(Archive& archive, WorkerReport& own) {
    archive(own.worker, own.total_ns, own.time, own.cpu_ns, own.affinity);
}

template <typename Archive>
void serialize(Archive& archive, DeviceTotals& own) {
    archive(own.device, own.streams, own.kernels, own.copies, own.memsets, own.copied_bytes, own.time, own.busy_ns,
            own.host_ns);
}

template <typename Archive>
void serialize(Archive& archive, ProcessReport& own) {
    StreamWaits& waits = own.devices.stream_waits;
    archive(own.devices.devices, waits.count, waits.understood, waits.joining, own.devices.inferred_edges);
    archive(own.lock.held_ns, own.lock.name);
    archive(own.workers, own.model_bytes, own.claim_to_be_main, own.unfinished_tasks, own.edges, own.backward_edges,
            own.time, own.runtime_calls_ns, own.by_worker, own.work, own.area);
}

std::string pack_report(const Process& process, const ReportedProcess& reported) {
    return cluster::pack(process, reported.report, reported.profile, reported.sampled);
}

ReportedProcess unpack_report(std::string parcel, Process& process) {
    ReportedProcess reported;
    cluster::unpack(std::move(parcel), process, reported.report, reported.profile, reported.sampled);
    return reported;
}

}  // namespace taskscope
