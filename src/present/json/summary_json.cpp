#include <cmath>

#include "present/json/devices_json.hpp"
#include "present/json/job_json.hpp"
#include "present/json/locks_json.hpp"
#include "present/json/loops_json.hpp"
#include "present/json/measured_json.hpp"
#include "present/json/reports.hpp"
#include "present/json/sampled_json.hpp"
#include "trace/model/properties.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxListedPhases = 10'000;

void write_times(JsonWriter& json, const NamedTimes& times, bool timed) {
    const Durations& durations = times.durations;
    json.field("name", times.name);
    json.field("count", durations.count());
    json.field_if(timed, "total_ns", durations.total_ns());
    json.field_if(timed, "mean_ns", durations.mean_ns());
    write_spread(json, durations, timed);
    json.text_or_null("source", times.source);
    if (times.flops && *times.flops < 9e18) {
        json.field("flops", static_cast<std::int64_t>(*times.flops));
    } else {
        json.field("flops", times.flops);
    }
}

// `write_more(entry)` adds what only that list has.
template <typename WriteMore>
void write_list(JsonWriter& json, const Summary& summary, std::string_view key, const BigVector<NamedTimes>& list,
                WriteMore write_more) {
    const bool timed = !summary.lacks(&Unobserved::times);
    const bool of_regions = &list == &summary.profile.regions;
    const std::vector<std::string> ids = ids_of(list);
    json.objects(key, list, [&](const NamedTimes& times) {
        write_times(json, times, timed);
        json.field("id", ids[static_cast<std::size_t>(&times - list.data())]);
        const auto& details = summary.profile.measured.kernels;
        const auto detail = details.find(times.name);
        const Ns library_ns = detail != details.end() ? detail->second.library_ns.value_or(0) : 0;
        const std::optional<Ns> self_ns = of_regions ? times.self_ns : times.durations.total_ns() - library_ns;
        json.field_if(timed && self_ns, "self_ns", std::max<Ns>(0, self_ns.value_or(0)));
        write_use(json, summary, list, times);
        write_more(times);
    });
}

// A cause that the trace cannot tell is null, and not 0.
void write_causes(JsonWriter& json, const Summary& summary, const Unobserved& lacking, const PerCause<Ns>& time,
                  bool idle_explained) {
    const bool foreign = !summary.trace.source.format.empty();
    for (const Cause cause : kCauses) {
        const bool needs_graph = cause == Cause::Dependencies || cause == Cause::Submission ||
                                 (foreign && cause != Cause::Executing && cause != Cause::Unknown);
        const bool unobserved = !lacking.times.empty() || (cause == Cause::Submission && !lacking.submissions.empty());
        json.field_if(time[cause] > 0 || (!unobserved && (idle_explained || !needs_graph)),
                      fmt::format("{}_ns", name_of(cause)), time[cause]);
    }
}

void write_series(JsonWriter& json, std::string_view name, const Course::Series& means) {
    json.key(name).array(means, [&](double mean) { json.value(std::round(mean * 1000) / 1000); });
}

void write_process(JsonWriter& json, const Process& process) {
    json.field("rank", process.rank);
    json.field("host", process.host);
    json.field("command", process.command);
    json.field("pid", process.system_id);
    json.field_if(process.unobserved.times.empty(), "wall_ns", process.duration_ns);
    json.field_if(process.cores > 0, "cores", process.cores);
    json.text_or_null("processor", process.processor);
    json.field("environment", process.environment);
    json.field("memory_nodes", process.memory_nodes);
    json.objects("threads", process.usage, [&](const ThreadUsage& usage) {
        json.field("tid", usage.system_id);
        json.field_if(usage.cpu_ns != kUnobserved, "cpu_ns", usage.cpu_ns);
        json.field_if(usage.queued_ns != kUnobserved, "queued_ns", usage.queued_ns);
        json.field("affinity", usage.allowed_cpus);
    });
    json.objects("runtimes", process.runtimes, [&](const Runtime& runtime) {
        json.field("name", runtime.name);
        json.text_or_null("version", runtime.version);
        json.text_or_null("scheduler", runtime.scheduler);
    });
}

void write_workers(JsonWriter& json, const Summary& summary) {
    std::vector<std::pair<std::size_t, const WorkerReport*>> workers;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        for (const WorkerReport& own : summary.processes[i].by_worker) workers.emplace_back(i, &own);
    }
    json.objects("workers", workers, [&](const auto& entry) {
        const std::size_t process = entry.first;
        const WorkerReport& own = *entry.second;
        json.field("process", process);
        json.field("id", own.worker.id);
        json.field("name", own.worker.name);
        json.field("kind", own.worker.kind);
        json.field("tasks", own.time.tasks);
        json.field("total_ns", own.total_ns);
        json.field("executing_ns", own.time.by_cause[Cause::Executing]);
        json.field("sleeping_ns", own.time.sleeping_ns);
        json.field("device", own.worker.device);
        json.field("memory_node", own.worker.memory_node);
        json.field("cpu_ns", own.cpu_ns);
        json.field_if(!own.affinity.empty(), "affinity", own.affinity);
        json.key("time").object([&] {
            write_causes(json, summary, summary.trace.processes[process].unobserved, own.time.by_cause,
                         static_cast<bool>(summary.processes[process].work));
        });
    });
}

void write_graph(JsonWriter& json, const Summary& summary) {
    const bool known = static_cast<bool>(summary.work);
    const WorkAndSpan work = known ? *summary.work : WorkAndSpan();
    json.field_if(known, "work_ns", work.work_ns);
    json.field_if(known, "span_ns", work.span_ns);
    json.field_if(known && work.span_ns > 0, "parallelism", ratio(work.work_ns, work.span_ns));
    json.field_if(known && summary.knows_depth, "depth", work.depth);
    json.field_if(known, "worker_work_ns", work.worker_work_ns);
    json.field_if(known, "task_span_ns", work.task_span_ns);
    json.field_if(known, "bound_ns", summary.bound_ns);
    const Available<AreaBound>& area = summary.processes[summary.main].area;
    json.field("area_bound_ns", summary.area_bound_ns);
    json.objects("ideal_split", area ? area->ideal_split : std::vector<AreaBound::Share>(),
                 [&](const AreaBound::Share& share) {
                     json.field("kernel", share.kernel);
                     json.field("worker_kind", share.worker_kind);
                     json.field("fraction", share.fraction);
                 });
    json.field_if(!known, "unavailable", summary.work.because());
}

void write_path(JsonWriter& json, const Summary& summary) {
    const Available<ObservedPath>& path = summary.path;
    if (!path) return json.field("critical_path", nullptr);
    json.key("critical_path").object([&] {
        json.field("tasks_ns", path->tasks_ns);
        json.field("program_ns", path->program_ns);
        json.field("submission_ns", path->submission_ns);
        json.field("serial_ns", path->serial_ns);
        json.field("runtime_ns", path->runtime_ns);
        json.field("latency_ns", path->latency_ns);
        json.field("transfer_ns", path->transfer_ns);
        json.field("communication_ns", path->communication_ns);
        json.field("resource_steps", path->resource_steps);
        json.field("rank_changes", path->rank_changes);
    });
}

void write_over_time(JsonWriter& json, const Course& course, Ns duration_ns) {
    json.field("duration_ns", duration_ns);
    for (const Cause cause : kCauses) write_series(json, name_of(cause), course.workers[cause]);
    if (course.queued_by_worker.empty()) {
        json.field("queued_by_worker", nullptr);
    } else {
        json.objects("queued_by_worker", course.queued_by_worker, [&](const auto& worker) {
            json.field("id", worker.first);
            write_series(json, "queued", worker.second);
        });
    }
    if (course.submitted.empty()) {
        for (const char* name : {"submitted", "ready", "ready_by_worker"}) json.field(name, nullptr);
        return;
    }
    write_series(json, "submitted", course.submitted);
    write_series(json, "ready", course.ready);
    json.objects("ready_by_worker", course.ready_by_worker, [&](const auto& worker) {
        json.field("id", worker.first);
        write_series(json, "ready", worker.second);
    });
}

void write_findings(JsonWriter& json, const Summary& summary) {
    const Findings none;
    const Findings& findings = summary.findings ? *summary.findings : none;
    json.field("verdict", summary.verdict());
    json.field("healthy", summary.healthy());
    json.objects("findings", findings.ranked, [&](const Finding& finding) {
        const Flaw& flaw = finding.flaw;
        const Gain gain = finding.gain.value_or(Gain());
        json.field("id", flaw.id);
        json.field("text", fmt::format("{}. {}", flaw.title, flaw.evidence));
        json.field("action", flaw.action);
        json.field_if(finding.gain.has_value(), "gain_ns", gain.recorded_ns);
        json.field_if(finding.gain.has_value(), "gain_low_ns", gain.low_ns);
        json.field_if(finding.gain.has_value(), "gain_high_ns", gain.high_ns);
        json.field("at_most", flaw.idealised);
        json.field("title", flaw.title);
        json.field("evidence", flaw.evidence);
        json.text_or_null("source", flaw.source);
        json.field("process", finding.process);
        json.field("tasks", finding.task_numbers);
    });
    json.field("combined_gain_ns", findings.combined_gain_ns);
    json.field("replay_error", summary.baseline ? std::optional(summary.baseline->error) : std::nullopt);
}

void write_structure(JsonWriter& json, const Course& course, const Process& main) {
    const std::vector<Phase>& phases = course.phases;
    json.field("phase_count", course.phase_count);
    json.objects("phases", std::span(phases).first(std::min(phases.size(), kMaxListedPhases)), [&](const Phase& phase) {
        json.field("phase", &phase - phases.data() + 1);
        json.field("begin_ns", phase.interval.begin_ns);
        json.field("end_ns", phase.interval.end_ns);
        json.field("tasks", phase.tasks);
        json.field("executions", phase.executions);
        json.field("starts_with", main.labels[phase.opener].name);
    });
    json.objects("iterations", course.iterations, [&](const IterationSpan& span) {
        json.field("iteration", span.iteration);
        json.field("begin_ns", span.interval.begin_ns);
        json.field("end_ns", span.interval.end_ns);
        json.field("tasks", span.tasks);
    });
}

}  // namespace

void write_efficiency(JsonWriter& json, const std::optional<Efficiency>& known) {
    const Efficiency efficiency = known.value_or(Efficiency());
    json.field_if(known.has_value(), "parallel", efficiency.parallel());
    json.field_if(known.has_value(), "load_balance", efficiency.load_balance);
    json.field_if(known.has_value(), "communication", efficiency.communication);
    json.field("serialisation", efficiency.serialisation());
    json.field("transfer", efficiency.transfer);
}

void write_fields(JsonWriter& json, const Summary& summary) {
    const Profile& profile = summary.profile;
    const bool timed = !summary.lacks(&Unobserved::times);
    json.field("schema", kJsonSchema);
    json.field("complete", summary.trace.complete());
    json.field_if(timed, "wall_ns", summary.trace.wall_ns());
    for (const char* name : {"date", "label", "commit"}) json.text_or_null(name, property_of(summary.trace, name));
    json.key("overhead").object([&] {
        const Overhead overhead = summary.overhead.value_or(Overhead());
        json.field_if(summary.overhead.has_value(), "estimated_ns", overhead.estimated_ns);
        json.field_if(summary.overhead.has_value(), "share", overhead.share);
    });
    json.text_or_null("selection", summary.selection);
    json.objects("processes", summary.trace.processes, [&](const Process& process) { write_process(json, process); });
    json.field("main_process", summary.main);
    json.field("tasks", profile.tasks);
    json.field("cancelled_tasks", profile.cancelled_tasks);
    json.field("edges", summary.edges);
    json.field("messages", summary.messages());
    write_communication(json, summary);
    json.key("transfers").object([&] {
        const bool known = profile.transfer_count > 0 || !summary.lacks(&Unobserved::transfers);
        json.field_if(known, "count", profile.transfer_count);
        json.field_if(known, "bytes", profile.transfer_bytes);
    });
    write_list(json, summary, "kernels", profile.kernels, [&](const NamedTimes& kernel) {
        write_kernel_detail(json, profile, kernel);
        json.field("critical_path_share", summary.share_of_path(kernel.name));
    });
    write_list(json, summary, "regions", profile.regions,
               [&](const NamedTimes& region) { write_region_detail(json, profile, region); });
    write_list(json, summary, "parallel_regions", profile.parallel_regions, [&](const NamedTimes& region) {
        json.field_if(region.executions > 0, "executions", region.executions);
        write_kernel_detail(json, profile, region);
    });
    write_loops(json, profile.loops);
    write_monitors(json, profile);
    write_locks(json, profile.locks);
    json.objects("counters", profile.counters, [&](const CounterTotals& counter) {
        json.field("name", counter.name);
        json.field("samples", counter.samples);
        json.field("min", counter.min);
        json.field("max", counter.max);
        json.field("last", counter.last);
    });
    write_workers(json, summary);
    write_devices(json, summary);
    json.key("graph").object([&] { write_graph(json, summary); });
    json.key("time").object(
        [&] { write_causes(json, summary, summary.main_process().unobserved, summary.time, summary.idle_explained); });
    write_sampled(json, summary);
    write_path(json, summary);
    json.key("efficiency").object([&] { write_efficiency(json, summary.efficiency); });
    write_structure(json, summary.course, summary.main_process());
    json.key("over_time").object([&] { write_over_time(json, summary.course, summary.main_process().duration_ns); });
    write_findings(json, summary);
    json.field("warnings", summary.warnings);
    std::size_t model_bytes = 0;
    for (const ProcessReport& own : summary.processes) model_bytes += own.model_bytes;
    json.field("model_bytes", model_bytes);
}

}  // namespace taskscope
