#include "engine/query/process_report.hpp"

#include "base/parallel.hpp"
#include "engine/analysis/loops.hpp"
#include "trace/model/dependencies.hpp"

namespace taskscope {
namespace {

std::vector<WorkerReport> workers_of(const Process& process, const TimeAccount& account) {
    std::vector<WorkerReport> threads;
    for (const WorkerTime& time : account.workers) {
        const Thread& thread = process.threads[time.thread];
        WorkerReport& own = threads.emplace_back(
            WorkerReport{thread.worker.value(), thread.worker.value().lifetime.duration_ns(), time});
        const ThreadUsage* usage = process.usage_of(thread);
        if (usage == nullptr) continue;
        if (usage->cpu_ns != kUnobserved && !process.whole_duration_ns) own.cpu_ns = usage->cpu_ns;
        own.affinity = usage->allowed_cpus;
    }
    const auto key = [](const WorkerReport& own) {
        return std::tie(own.worker.id, own.worker.slot, own.worker.lifetime.begin_ns);
    };
    std::stable_sort(threads.begin(), threads.end(),
                     [&](const WorkerReport& a, const WorkerReport& b) { return key(a) < key(b); });
    std::vector<WorkerReport> workers;
    for (WorkerReport& own : threads) {
        const bool follows = !workers.empty() && workers.back().is(own.worker) &&
                             workers.back().worker.lifetime.end_ns <= own.worker.lifetime.begin_ns;
        follows ? workers.back().add(own) : workers.push_back(std::move(own));
    }
    return workers;
}

}  // namespace

void WorkerReport::add(const WorkerReport& later) {
    worker.lifetime.end_ns = later.worker.lifetime.end_ns;
    total_ns += later.total_ns;
    time.tasks += later.time.tasks;
    time.sleeping_ns += later.time.sleeping_ns;
    time.useful_ns += later.time.useful_ns;
    time.by_cause += later.time.by_cause;
    cpu_ns = cpu_ns && later.cpu_ns ? std::optional(*cpu_ns + *later.cpu_ns) : std::nullopt;
}

ReportedProcess report_of(const ProcessAnalysis& analysis) {
    const Process& process = analysis.process;
    ReportedProcess reported{{process.worker_count(), process.table_bytes()}};
    ProcessReport& report = reported.report;
    in_parallel([&] { analysis.graph(); },
                [&] {
                    analysis.phases();
                    reported.profile = profile_of(process);
                    reported.sampled = sampled_profile_of(process, analysis.phases());
                    report.edges = count_edges(process);
                    report.claim_to_be_main = process.claim_to_be_main();
                });
    in_parallel([&] { analysis.time(); },
                [&] {
                    report.area = analysis.area();
                    if (analysis.graph()) merge_loops(reported.profile.loops, loops_of(process, *analysis.graph()).all);
                });
    report.work = analysis.work();
    report.lock = lock_bound_of(process, [&](StrandId strand) { return process.strands.weight_ns(strand); });
    report.unfinished_tasks = reported.profile.unfinished_tasks;
    report.backward_edges = analysis.graph() ? analysis.graph()->backward_edges : 0;
    report.time = analysis.time().total;
    report.runtime_calls_ns = analysis.time().runtime_calls_ns;
    report.by_worker = workers_of(process, analysis.time());
    report.devices = device_profile_of(process, analysis.time().devices);
    return reported;
}

}  // namespace taskscope
