#include <cmath>

#include "present/json/job_json.hpp"
#include "present/json/measured_json.hpp"
#include "present/json/reports.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxListedPhases = 10'000;
constexpr std::size_t kMaxListedTasks = 10;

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

void write_series(JsonWriter& json, std::string_view name, const TimeBins& bins) {
    json.key(name).array(bins.means(), [&](double mean) { json.value(std::round(mean * 1000) / 1000); });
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

void write_worker(JsonWriter& json, const Summary& summary, std::size_t process_index, const WorkerTime& time) {
    const ProcessAnalysis& analysis = *summary.processes[process_index];
    const Process& process = analysis.process;
    const Thread& thread = process.threads[time.thread];
    const Worker& worker = thread.worker.value();
    json.field("process", process_index);
    json.field("id", worker.id);
    json.field("name", worker.name);
    json.field("kind", worker.kind);
    json.field("tasks", time.tasks);
    json.field("total_ns", worker.lifetime.duration_ns());
    json.field("executing_ns", time.by_cause[Cause::Executing]);
    json.field("sleeping_ns", time.sleeping_ns);
    json.field("memory_node", worker.memory_node);
    const auto usage = std::partition_point(process.usage.begin(), process.usage.end(),
                                            [&](const ThreadUsage& u) { return u.system_id < thread.system_id; });
    const ThreadUsage known =
        usage != process.usage.end() && usage->system_id == thread.system_id ? *usage : ThreadUsage();
    json.field_if(known.cpu_ns != kUnobserved && !process.whole_duration_ns, "cpu_ns", known.cpu_ns);
    json.field_if(!known.allowed_cpus.empty(), "affinity", known.allowed_cpus);
    json.key("time").object(
        [&] { write_causes(json, summary, process.unobserved, time.by_cause, analysis.time.idle_explained); });
}

void write_workers(JsonWriter& json, const Summary& summary) {
    std::vector<std::pair<std::size_t, const WorkerTime*>> workers;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        for (const WorkerTime& time : summary.processes[i]->time.workers) workers.emplace_back(i, &time);
    }
    json.objects("workers", workers,
                 [&](const auto& entry) { write_worker(json, summary, entry.first, *entry.second); });
}

void write_graph(JsonWriter& json, const Summary& summary) {
    const bool known = static_cast<bool>(summary.work);
    const WorkAndSpan work = known ? *summary.work : WorkAndSpan();
    json.field_if(known, "work_ns", work.work_ns);
    json.field_if(known, "span_ns", work.span_ns);
    json.field_if(known && work.span_ns > 0, "parallelism", ratio(work.work_ns, work.span_ns));
    json.field_if(known, "depth", work.depth);
    json.field_if(known, "worker_work_ns", work.worker_work_ns);
    json.field_if(known, "task_span_ns", work.task_span_ns);
    json.field_if(known, "bound_ns", summary.bound_ns);
    const Available<AreaBound>& area = summary.main->area;
    json.field("area_bound_ns", summary.area_bound_ns());
    json.objects("ideal_split", area ? area->ideal_split : std::vector<AreaBound::Share>(),
                 [&](const AreaBound::Share& share) {
                     json.field("kernel", share.kernel);
                     json.field("worker_kind", share.worker_kind);
                     json.field("fraction", share.fraction);
                 });
    json.field_if(!known, "unavailable", summary.work.because());
}

void write_path(JsonWriter& json, const Summary& summary) {
    const PathTimes* path = summary.path();
    if (path == nullptr) return json.field("critical_path", nullptr);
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
        json.field("rank_changes", summary.job && summary.job->path ? summary.job->path->crossings : 0);
    });
}

void write_over_time(JsonWriter& json, const ProcessAnalysis& main) {
    json.key("over_time").object([&] {
        json.field("duration_ns", main.process.duration_ns);
        for (const Cause cause : kCauses) write_series(json, name_of(cause), main.time.over_time[cause]);
        if (!main.graph || !main.process.unobserved.submissions.empty()) {
            for (const char* name : {"submitted", "ready", "ready_by_worker"}) json.field(name, nullptr);
            return;
        }
        write_series(json, "submitted", main.counts.submitted);
        write_series(json, "ready", main.counts.ready);
        json.objects("ready_by_worker", main.time.workers, [&](const WorkerTime& worker) {
            json.field("id", main.process.threads[worker.thread].worker.value().id);
            write_series(json, "ready", main.counts.ready_for_worker[worker.thread]);
        });
    });
}

void write_findings(JsonWriter& json, const Summary& summary) {
    const ProcessAnalysis& main = *summary.main;
    const Findings none;
    const Findings& findings = main.findings ? *main.findings : none;
    std::optional<TaskIndex> index;
    json.field("verdict", summary.verdict());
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
        if (!flaw.tasks.empty() && !index) index.emplace(main.process);
        json.key("tasks").array(std::span(flaw.tasks).first(std::min(flaw.tasks.size(), kMaxListedTasks)),
                                [&](TaskId task) { json.value(index.value().number_of(task)); });
    });
    json.field("combined_gain_ns", findings.combined_gain_ns);
    json.field("replay_error", main.baseline ? std::optional(main.baseline->error) : std::nullopt);
}

void write_structure(JsonWriter& json, const ProcessAnalysis& main) {
    const std::vector<Phase>& phases = main.phases.all();
    json.field("phase_count", phases.size());
    json.objects("phases", std::span(phases).first(std::min(phases.size(), kMaxListedPhases)), [&](const Phase& phase) {
        json.field("phase", &phase - phases.data() + 1);
        json.field("begin_ns", phase.interval.begin_ns);
        json.field("end_ns", phase.interval.end_ns);
        json.field("tasks", phase.tasks);
        json.field("executions", phase.executions);
        json.field("starts_with", main.process.labels[phase.opener].name);
    });
    json.objects("iterations", main.iterations, [&](const IterationSpan& span) {
        json.field("iteration", span.iteration);
        json.field("begin_ns", span.interval.begin_ns);
        json.field("end_ns", span.interval.end_ns);
        json.field("tasks", span.tasks);
    });
}

}  // namespace

void write_fields(JsonWriter& json, const Summary& summary) {
    const Profile& profile = summary.profile;
    const bool timed = !summary.lacks(&Unobserved::times);
    json.field("schema", kJsonSchema);
    json.field("complete", summary.trace.complete());
    json.field_if(timed, "wall_ns", summary.trace.wall_ns());
    json.key("overhead").object([&] {
        const Overhead overhead = summary.overhead.value_or(Overhead());
        json.field_if(summary.overhead.has_value(), "estimated_ns", overhead.estimated_ns);
        json.field_if(summary.overhead.has_value(), "share", overhead.share);
    });
    json.text_or_null("selection", summary.selection);
    json.objects("processes", summary.trace.processes, [&](const Process& process) { write_process(json, process); });
    json.field("main_process", &summary.main->process - summary.trace.processes.data());
    json.field("tasks", profile.tasks);
    json.field_if(summary.knows_edges(), "edges", summary.edges);
    json.field("messages", summary.messages());
    write_communication(json, summary);
    json.key("transfers").object([&] {
        const bool known = profile.transfer_count > 0 || !summary.lacks(&Unobserved::transfers);
        json.field_if(known, "count", profile.transfer_count);
        json.field_if(known, "bytes", profile.transfer_bytes);
    });
    const std::vector<std::optional<double>> path_shares = summary.path_shares(profile.kernels);
    auto path_share = path_shares.begin();
    json.objects("kernels", profile.kernels, [&](const NamedTimes& kernel) {
        write_times(json, kernel, timed);
        write_kernel_detail(json, profile, kernel);
        json.field("critical_path_share", *path_share++);
    });
    json.objects("regions", profile.regions, [&](const NamedTimes& region) {
        write_times(json, region, timed);
        write_region_detail(json, profile, region);
    });
    json.objects("parallel_regions", profile.parallel_regions, [&](const NamedTimes& region) {
        write_times(json, region, timed);
        write_kernel_detail(json, profile, region);
    });
    write_monitors(json, profile);
    json.objects("counters", profile.counters, [&](const CounterTotals& counter) {
        json.field("name", counter.name);
        json.field("samples", counter.samples);
        json.field("min", counter.min);
        json.field("max", counter.max);
        json.field("last", counter.last);
    });
    write_workers(json, summary);
    json.key("graph").object([&] { write_graph(json, summary); });
    json.key("time").object(
        [&] { write_causes(json, summary, summary.main->process.unobserved, summary.time, summary.idle_explained); });
    write_path(json, summary);
    write_structure(json, *summary.main);
    write_over_time(json, *summary.main);
    write_findings(json, summary);
    json.field("warnings", summary.warnings);
    std::size_t model_bytes = 0;
    for (const auto& analysis : summary.processes) model_bytes += analysis->model_bytes;
    json.field("model_bytes", model_bytes);
}

}  // namespace taskscope
