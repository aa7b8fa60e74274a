#include "present/export/tables/rows.hpp"

namespace taskscope::exporting {

void cause_rows(const TableSource& source, const RowSink& add) {
    const std::vector<ProcessReport>& processes = source.summary().processes;
    for (std::size_t process = 0; process < processes.size(); ++process) {
        for (const WorkerReport& worker : processes[process].by_worker) {
            for (const Cause cause : kCauses) {
                if (worker.time.by_cause[cause] > 0)
                    add({process, worker.time.thread.value, name_of(cause), worker.time.by_cause[cause]});
            }
        }
    }
}

void finding_rows(const TableSource& source, const RowSink& add) {
    const Available<Findings>& findings = source.open.findings();
    if (!findings) return;
    std::size_t place = 0;
    for (const Finding& finding : findings->ranked) {
        const Flaw& flaw = finding.flaw;
        add({++place, flaw.id, flaw.title, flaw.evidence, flaw.action, text_or_null(flaw.source), finding.process,
             finding.gain ? Cell(finding.gain->recorded_ns) : std::nullopt});
    }
}

void lock_rows(const TableSource& source, const RowSink& add) {
    for (const auto* entry : ranked(source.summary().profile.locks)) {
        const LockTotals& lock = entry->second;
        add({entry->first, text_or_null(lock.source), lock.waits, lock.wait_ns, lock.held_ns});
    }
}

void lock_wait_rows(const TableSource& source, const RowSink& add) {
    for (const ProcessContents& contents : source.outline().processes) {
        const Process& process = contents.process;
        const auto task_in = [&](StrandId strand) {
            return strand && process.tasks.counted(process.strands.task[strand])
                       ? Cell(contents.id_of(process.strands.task[strand]))
                       : std::nullopt;
        };
        for (const LockWait& wait : process.locks.waits) {
            const Interval interval = interval_of(process, wait);
            add({contents.index, process.thread_of(wait.after).value, process.labels[wait.name].name,
                 task_in(wait.after), contents.on_axis(interval.begin_ns), contents.on_axis(interval.end_ns),
                 interval.duration_ns(), wait.holder ? Cell(process.thread_of(wait.holder).value) : std::nullopt,
                 task_in(wait.holder)});
        }
    }
}

void function_rows(const TableSource& source, const RowSink& add) {
    const SampledProfile& sampled = source.summary().sampled;
    for (const auto* entry : sampled.functions_by(&FunctionTimes::self_ns)) {
        const auto& [key, times] = *entry;
        add({key.name, text_or_null(key.module), text_or_null(times.source), times.self_ns,
             cell_if(sampled.has_callers, times.with_callees_ns), cell_if(sampled.has_path, times.path_ns),
             times.page_faults});
    }
}

namespace {

Cell task_at(const ProcessContents& contents, const Thread& thread, Ns time_ns) {
    const StrandTable& strands = contents.process.strands;
    StrandId first = thread.strands.first;
    for (StrandId last = thread.strands.last; first != last;) {
        const StrandId middle = first + (last.value - first.value) / 2;
        strands.end_ns[middle] <= time_ns ? first = middle + 1 : last = middle;
    }
    const bool runs = first != thread.strands.last && strands.begin_ns[first] <= time_ns;
    return runs && contents.process.tasks.counted(strands.task[first]) ? Cell(contents.id_of(strands.task[first]))
                                                                       : std::nullopt;
}

void add_samples(const ProcessContents& contents, const SampledThread& sampled, const Thread* thread,
                 const RowSink& add) {
    constexpr std::array<std::string_view, wire::kSampleKinds> kKinds{"user",
                                                                      "system",
                                                                      "page faults",
                                                                      "blocked",
                                                                      "preempted by the program",
                                                                      "preempted by taskscope",
                                                                      "preempted by others",
                                                                      "preempted"};
    const Process& process = contents.process;
    for (const Sample& sample : sampled.samples) {
        const CodeSite* site = sample.site ? &process.samples.sites[sample.site] : nullptr;
        const SampledFunction* function = site != nullptr ? &process.samples.functions[site->function()] : nullptr;
        const CodeLine* line = site != nullptr && !site->lines.back().file.empty() ? &site->lines.back() : nullptr;
        add({contents.index, thread != nullptr ? Cell(thread - process.threads.data()) : std::nullopt,
             sampled.system_id, kKinds[static_cast<std::size_t>(sample.kind)],
             contents.offset_ns + sample.interval.begin_ns, contents.offset_ns + sample.interval.end_ns, sample.amount,
             thread != nullptr
                 ? task_at(contents, *thread, sample.interval.begin_ns + sample.interval.duration_ns() / 2)
                 : std::nullopt,
             function != nullptr ? Cell(function->name) : std::nullopt,
             function != nullptr ? text_or_null(function->module) : std::nullopt,
             line != nullptr ? Cell(line->file) : std::nullopt, line != nullptr ? Cell(line->line) : std::nullopt});
    }
}

}  // namespace

void sample_rows(const TableSource& source, const RowSink& add) {
    for (const ProcessContents& contents : source.outline().processes) {
        std::map<std::uint32_t, const Thread*> by_system_id;
        for (const Thread& thread : contents.process.threads) by_system_id.try_emplace(thread.system_id, &thread);
        for (const SampledThread& sampled : contents.process.samples.threads)
            add_samples(contents, sampled, by_system_id[sampled.system_id], add);
    }
}

}  // namespace taskscope::exporting
