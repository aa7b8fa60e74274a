#include "present/export/tables/tables.hpp"

#include "present/export/common/counters.hpp"
#include "present/export/common/task_facts.hpp"
#include "present/export/tables/rows.hpp"

namespace taskscope::exporting {
namespace {

void about_rows(const TableSource& source, const RowSink& add) {
    const ExportContext& context = source.context();
    const auto say = [&](std::string_view key, const std::string& text) { add({key, text}); };
    say("producer", context.signature());
    say("trace", context.summary.trace.path);
    if (!context.summary.selection.empty()) say("selection", context.summary.selection);
    for (const std::string& warning : context.summary.warnings) say("warning", warning);
}

void process_rows(const TableSource& source, const RowSink& add) {
    for (const ProcessContents& contents : source.outline().processes) {
        const Process& process = contents.process;
        add({contents.index, process.rank, text_or_null(process.host), text_or_null(process.command),
             contents.offset_ns, contents.offset_ns + process.duration_ns, process.health.complete()});
    }
}

void worker_rows(const TableSource& source, const RowSink& add) {
    for (const ProcessContents& process : source.outline().processes) {
        for (const WorkerTime& time : source.open.processes[process.index].time().workers) {
            const Worker& worker = process.process.threads[time.thread].worker.value();
            add({process.index, time.thread.value, worker.id, worker.name, worker.kind, worker.memory_node, time.tasks,
                 worker.lifetime.duration_ns(), time.by_cause[Cause::Executing], time.sleeping_ns});
        }
    }
}

void kernel_rows(const TableSource& source, const RowSink& add) {
    const ExportContext& context = source.context();
    std::map<std::string_view, NameId> names;
    for (const NameId id : context.contents.names.ids()) {
        if (context.contents.names[id].kind == SliceKind::Task) names[context.contents.names[id].text] = id;
    }
    for (const NamedTimes& kernel : context.summary.profile.kernels) {
        const Durations& times = kernel.durations;
        add({kernel.name, text_or_null(kernel.source),
             names.contains(kernel.name) ? Cell(context.colour_of(names.at(kernel.name))) : std::nullopt, times.count(),
             times.total_ns(), times.mean_ns(), times.min_ns(), times.max_ns(), kernel.flops});
    }
}

void parallel_region_rows(const TableSource& source, const RowSink& add) {
    for (const NamedTimes& region : source.summary().profile.parallel_regions) {
        add({region.name, text_or_null(region.source), cell_if(region.executions > 0, region.executions),
             region.durations.count(), region.durations.total_ns()});
    }
}

void loop_rows(const TableSource& source, const RowSink& add) {
    for (const LoopTotals& loop : source.summary().profile.loops) {
        add({loop.name, text_or_null(loop.source), loop.region, text_or_null(loop.caller), loop.count,
             cell_if(loop.is_weighed, loop.threads),
             cell_if(loop.schedule != LoopSchedule::Unknown, name_of(loop.schedule)),
             cell_if(loop.chunk > 0, loop.chunk), loop.iterations, loop.work_ns,
             cell_if(loop.is_weighed, loop.imbalance_ns), cell_if(loop.is_weighed, loop.runtime_ns)});
    }
}

void field_rows(const TableSource& source, const RowSink& add) {
    TaskFacts facts(source.outline(), false);
    for (const ProcessContents& process : source.outline().processes) {
        for (const TaskId task : process.tasks()) {
            const std::uint64_t id = process.id_of(task);
            for (const auto& [name, value] : facts.fields(process, task)) {
                const auto* natural = std::get_if<std::uint64_t>(&value);
                if (const auto* integer = std::get_if<std::int64_t>(&value)) {
                    add({id, name, *integer, std::nullopt, std::nullopt});
                } else if (natural != nullptr && std::in_range<std::int64_t>(*natural)) {
                    add({id, name, *natural, std::nullopt, std::nullopt});
                } else if (const auto* real = std::get_if<double>(&value); real != nullptr && std::isfinite(*real)) {
                    add({id, name, std::nullopt, *real, std::nullopt});
                } else {
                    add({id, name, std::nullopt, std::nullopt, to_text(value)});
                }
            }
        }
    }
}

void edge_rows(const TableSource& source, const RowSink& add) {
    const ExportContext& context = source.context();
    TaskFacts facts(context.contents, context.options.edges);
    for (const ProcessContents& process : context.contents.processes) {
        for (const TaskId task : process.tasks()) {
            for (const Predecessor& predecessor : facts.predecessors(process, task))
                add({predecessor.id(), process.id_of(task), std::string_view(predecessor.of_end ? "end" : "start"),
                     predecessor.bytes});
        }
    }
}

void access_rows(const TableSource& source, const RowSink& add) {
    constexpr std::array<std::string_view, 7> kModeNames{"read",     "write",   "commute",  "reduce",
                                                         "inoutset", "combine", "unordered"};
    for (const ProcessContents& process : source.outline().processes) {
        for (const TaskId task : process.tasks()) {
            for (const Access access : process.process.tasks.accesses[task]) {
                const std::uint64_t bytes = process.process.data[access.data()].bytes;
                add({process.id_of(task), process.index, access.data().value,
                     kModeNames[static_cast<std::size_t>(access.mode())], cell_if(bytes != 0, bytes), access.reads(),
                     access.writes()});
            }
        }
    }
}

void slice_rows(const TableSource& source, const RowSink& add) {
    const Contents& contents = source.outline();
    for (const Track& track : contents.tracks) {
        if (track.kind != Track::Kind::Thread) continue;
        for (const Slice& slice : contents.slices_of(track)) {
            add({track.process, track.thread.value, name_of(slice.kind), contents.names[slice.name].text,
                 slice.task ? Cell(contents.processes[track.process].id_of(slice.task)) : std::nullopt,
                 slice.interval.begin_ns, slice.interval.end_ns});
        }
    }
}

void region_rows(const TableSource& source, const RowSink& add) {
    const Contents& contents = source.outline();
    for (const Track& track : contents.tracks) {
        if (track.kind != Track::Kind::Regions) continue;
        for (const Slice& slice : contents.slices_of(track)) {
            add({track.process, track.thread.value, contents.names[slice.name].text, slice.region->depth,
                 slice.interval.begin_ns, slice.interval.end_ns, slice.interval.duration_ns()});
        }
    }
}

void transfer_rows(const TableSource& source, const RowSink& add) {
    for (const ProcessContents& process : source.outline().processes) {
        for (const Transfer& transfer : process.process.transfers) {
            add({process.index, cell_if(static_cast<bool>(transfer.data), transfer.data.value), transfer.from_node,
                 transfer.to_node, transfer.bytes, process.on_axis(transfer.interval.begin_ns),
                 process.on_axis(transfer.interval.end_ns)});
        }
    }
}

void message_rows(const TableSource& source, const RowSink& add) {
    for (const Delivery& message : source.outline().messages)
        add({message.sender, message.receiver, message.send_ns, message.receive_ns, message.bytes, message.tag});
}

void collective_rows(const TableSource& source, const RowSink& add) {
    for (const ProcessContents& contents : source.outline().processes) {
        for (const Collective& own : contents.process.communication.collectives) {
            if (own.outside) continue;
            add({contents.index, own.waiter.value, contents.process.labels[own.name].name, own.communicator,
                 own.sequence, own.members, contents.on_axis(own.posted_ns), contents.on_axis(own.completed_ns),
                 own.wait.duration_ns()});
        }
    }
}

void counter_rows(const TableSource& source, const RowSink& add) {
    const Counters counters(source.outline(), nullptr);
    for (const ProcessContents& process : source.outline().processes) {
        for (const Event& sample : counters.samples_of(process))
            add({process.index, counters.all()[sample.index].name, sample.time_ns, sample.value});
    }
}

constexpr std::string_view kText = "TEXT";
constexpr std::string_view kReal = "REAL";

}  // namespace

const std::vector<DataTable>& data_tables() {
    // clang-format off
    static const std::vector<DataTable> tables{
        {"about", {{"subject", kText}, {"statement", kText}}, about_rows, false},
        {"processes", {{"process"}, {"rank"}, {"host", kText}, {"command", kText}, {"start_ns"}, {"end_ns"},
                       {"complete"}}, process_rows, false},
        {"workers", {{"process"}, {"thread"}, {"id"}, {"name", kText}, {"kind", kText}, {"memory_node"}, {"tasks"},
                     {"total_ns"}, {"executing_ns"}, {"sleeping_ns"}}, worker_rows},
        {"kernels", {{"kernel", kText}, {"source", kText}, {"colour", kText}, {"count"}, {"total_ns"}, {"mean_ns"},
                     {"min_ns"}, {"max_ns"}, {"flops", kReal}}, kernel_rows, false},
        {"tasks", {{"id", "INTEGER PRIMARY KEY"}, {"process"}, {"number"}, {"kernel", kText}, {"thread"},
                   {"worker", kText}, {"submit_ns"}, {"ready_ns"}, {"start_ns"}, {"end_ns"}, {"duration_ns"}, {"parent"},
                   {"priority"}, {"iteration"}, {"sequence"}, {"flops"}, {"bytes"}, {"size", kText},
                   {"bytes_read"}, {"bytes_written"}, {"bytes_moved"}, {"queue"}, {"queued_ns"}},
         task_rows},
        {"cancelled_tasks", {{"process"}, {"kernel", kText}, {"submit_ns"}, {"priority"}, {"iteration"}, {"sequence"}},
         cancelled_task_rows},
        {"fields", {{"task"}, {"name", kText}, {"integer_value"}, {"real_value", kReal}, {"text_value", kText}},
         field_rows},
        {"edges", {{"predecessor"}, {"successor"}, {"kind", kText}, {"bytes"}}, edge_rows},
        {"accesses", {{"task"}, {"process"}, {"data"}, {"mode", kText}, {"bytes"}, {"reads"}, {"writes"}}, access_rows},
        {"slices", {{"process"}, {"thread"}, {"category", kText}, {"name", kText}, {"task"}, {"start_ns"}, {"end_ns"}},
         slice_rows},
        {"regions", {{"process"}, {"thread"}, {"name", kText}, {"depth"}, {"start_ns"}, {"end_ns"}, {"duration_ns"}},
         region_rows},
        {"transfers", {{"process"}, {"data"}, {"from_node"}, {"to_node"}, {"bytes"}, {"start_ns"}, {"end_ns"}},
         transfer_rows},
        {"messages", {{"sender"}, {"receiver"}, {"send_ns"}, {"receive_ns"}, {"bytes"}, {"tag"}}, message_rows},
        {"collectives", {{"process"}, {"thread"}, {"name", kText}, {"communicator"}, {"sequence"}, {"members"},
                         {"start_ns"}, {"end_ns"}, {"blocked_ns"}}, collective_rows},
        {"counters", {{"process"}, {"name", kText}, {"time_ns"}, {"value", kReal}}, counter_rows},
        {"parallel_regions", {{"region", kText}, {"source", kText}, {"executions"}, {"members"}, {"total_ns"}},
         parallel_region_rows},
        {"loops", {{"loop", kText}, {"source", kText}, {"region", kText}, {"caller", kText}, {"count"}, {"threads"},
                   {"schedule", kText}, {"chunk"}, {"iterations"}, {"work_ns"}, {"imbalance_ns"}, {"runtime_ns"}},
         loop_rows},
        {"locks", {{"lock", kText}, {"source", kText}, {"waits"}, {"wait_ns"}, {"held_ns"}}, lock_rows},
        {"lock_waits", {{"process"}, {"thread"}, {"lock", kText}, {"task"}, {"start_ns"}, {"end_ns"}, {"duration_ns"},
                        {"holder_thread"}, {"holder_task"}}, lock_wait_rows},
        {"samples", {{"process"}, {"thread"}, {"system_id"}, {"kind", kText}, {"start_ns"}, {"end_ns"}, {"amount"},
                     {"task"}, {"function", kText}, {"module", kText}, {"file", kText}, {"line"}}, sample_rows},
    };
    // clang-format on
    return tables;
}

const std::vector<DataTable>& query_tables() {
    static const std::vector<DataTable> tables = [] {
        std::vector<DataTable> all = data_tables();
        std::vector<DataTable::Column>& of_tasks = std::ranges::find(all, "tasks", &DataTable::name)->columns;
        of_tasks.insert(of_tasks.end(), {{"slack_ns"}, {"on_path"}, {"delay_ns"}, {"delay_cause", kText}});
        // clang-format off
        all.insert(all.end(), {
            {"functions", {{"function", kText}, {"module", kText}, {"source", kText}, {"self_ns"}, {"total_ns"},
                           {"critical_path_ns"}, {"page_faults"}}, function_rows, false},
            {"causes", {{"process"}, {"thread"}, {"cause", kText}, {"time_ns"}}, cause_rows},
            {"findings", {{"place"}, {"id", kText}, {"title", kText}, {"evidence", kText}, {"action", kText},
                          {"source", kText}, {"process"}, {"gain_ns"}}, finding_rows},
        });
        // clang-format on
        return all;
    }();
    return tables;
}

}  // namespace taskscope::exporting
