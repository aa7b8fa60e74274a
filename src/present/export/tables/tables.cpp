#include "present/export/tables/tables.hpp"

#include "present/export/common/counters.hpp"
#include "present/export/common/task_facts.hpp"

namespace taskscope::exporting {
namespace {

Cell cell_if(bool known, const Cell& cell) { return known ? cell : Cell(std::nullopt); }
Cell text_or_null(const std::string& text) { return cell_if(!text.empty(), text); }

void about_rows(const ExportContext& context, const RowSink& add) {
    const auto say = [&](std::string_view key, const std::string& text) { add({key, text}); };
    say("producer", context.signature());
    say("trace", context.summary.trace.path);
    if (!context.summary.selection.empty()) say("selection", context.summary.selection);
    for (const std::string& warning : context.summary.warnings) say("warning", warning);
}

void process_rows(const ExportContext& context, const RowSink& add) {
    for (const ProcessContents& contents : context.contents.processes) {
        const Process& process = contents.process;
        add({contents.index, process.rank, text_or_null(process.host), text_or_null(process.command),
             contents.offset_ns, contents.offset_ns + process.duration_ns, process.health.complete()});
    }
}

void worker_rows(const ExportContext& context, const RowSink& add) {
    for (const ProcessContents& process : context.contents.processes) {
        for (const WorkerTime& time : context.open.processes[process.index].time().workers) {
            const Worker& worker = process.process.threads[time.thread].worker.value();
            add({process.index, time.thread.value, worker.id, worker.name, worker.kind, worker.memory_node, time.tasks,
                 worker.lifetime.duration_ns(), time.by_cause[Cause::Executing], time.sleeping_ns});
        }
    }
}

void kernel_rows(const ExportContext& context, const RowSink& add) {
    std::map<std::string_view, NameId> names;
    for (const NameId id : context.contents.names.ids()) {
        if (context.contents.names[id].kind == SliceKind::Task) names[context.contents.names[id].text] = id;
    }
    for (const NamedTimes& kernel : context.summary.profile.kernels) {
        const Durations& times = kernel.durations;
        add({kernel.name, text_or_null(kernel.source), context.colour_of(names.at(kernel.name)), times.count(),
             times.total_ns(), times.mean_ns(), times.min_ns(), times.max_ns(), kernel.flops});
    }
}

void parallel_region_rows(const ExportContext& context, const RowSink& add) {
    for (const NamedTimes& region : context.summary.profile.parallel_regions) {
        add({region.name, text_or_null(region.source), cell_if(region.executions > 0, region.executions),
             region.durations.count(), region.durations.total_ns()});
    }
}

void loop_rows(const ExportContext& context, const RowSink& add) {
    for (const LoopTotals& loop : context.summary.profile.loops) {
        add({loop.name, text_or_null(loop.source), loop.region, text_or_null(loop.caller), loop.count,
             cell_if(loop.is_weighed, loop.threads),
             cell_if(loop.schedule != LoopSchedule::Unknown, name_of(loop.schedule)),
             cell_if(loop.chunk > 0, loop.chunk), loop.iterations, loop.work_ns,
             cell_if(loop.is_weighed, loop.imbalance_ns), cell_if(loop.is_weighed, loop.runtime_ns)});
    }
}

// They have no number, so their ids come after all others.
void cancelled_task_rows(const ExportContext& context, const RowSink& add) {
    TaskFacts facts(context.contents, false);
    std::uint64_t id = context.contents.last_task_id;
    constexpr std::nullopt_t kNull = std::nullopt;
    for (const ProcessContents& contents : context.contents.processes) {
        const TaskTable& tasks = contents.process.tasks;
        for (const TaskId task : facts.relays(contents)) {
            add({++id,
                 contents.index,
                 kNull,
                 contents.process.kernel_of(task).name,
                 kNull,
                 kNull,
                 contents.submit_ns(task),
                 kNull,
                 kNull,
                 kNull,
                 kNull,
                 kNull,
                 tasks.priority[task],
                 tasks.iteration[task],
                 tasks.sequence[task],
                 kNull,
                 kNull,
                 kNull,
                 std::string_view("cancelled"),
                 kNull,
                 kNull,
                 kNull,
                 kNull,
                 kNull});
        }
    }
}

void task_rows(const ExportContext& context, const RowSink& add) {
    TaskFacts facts(context.contents, false);
    for (const ProcessContents& contents : context.contents.processes) {
        const Process& process = contents.process;
        const TaskTable& tasks = process.tasks;
        for (const TaskId task : contents.tasks()) {
            const ThreadId thread = process.thread_of(tasks.last_strand[task]);
            const std::optional<Worker>& worker = process.threads[thread].worker;
            const Measurements& measured = process.measurements;
            const std::optional<std::int64_t> size = measured.size[task];
            const DataVolume volume = facts.volume(contents, task);
            TaskId parent = tasks.parent[task];
            if (parent && tasks.kind[parent] == TaskKind::Batch) parent = tasks.parent[parent];
            add({contents.id_of(task),
                 contents.index,
                 contents.numbers.number_of(task),
                 process.kernel_of(task).name,
                 thread.value,
                 worker ? Cell(worker->name) : std::nullopt,
                 contents.submit_ns(task),
                 contents.ready_ns(task),
                 contents.on_axis(process.begin_ns(task)),
                 contents.on_axis(process.end_ns(task)),
                 process.own_ns(task),
                 parent && tasks.counted(parent) ? Cell(contents.id_of(parent)) : std::nullopt,
                 tasks.priority[task],
                 tasks.iteration[task],
                 tasks.sequence[task],
                 tasks.flops[task],
                 measured.bytes[task],
                 size ? Cell(measured.sizes[static_cast<std::size_t>(*size)]) : std::nullopt,
                 std::string_view("finished"),
                 volume.read_bytes,
                 volume.written_bytes,
                 volume.moved_bytes,
                 tasks.queue[task],
                 contents.on_axis(tasks.queued_ns[task])});
        }
    }
    cancelled_task_rows(context, add);
}

void field_rows(const ExportContext& context, const RowSink& add) {
    TaskFacts facts(context.contents, false);
    for (const ProcessContents& process : context.contents.processes) {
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

void edge_rows(const ExportContext& context, const RowSink& add) {
    TaskFacts facts(context.contents, context.options.edges);
    for (const ProcessContents& process : context.contents.processes) {
        for (const TaskId task : process.tasks()) {
            for (const Predecessor& predecessor : facts.predecessors(process, task))
                add({predecessor.id(), process.id_of(task), std::string_view(predecessor.of_end ? "end" : "start"),
                     predecessor.bytes});
        }
    }
}

void access_rows(const ExportContext& context, const RowSink& add) {
    constexpr std::array<std::string_view, 7> kModeNames{"read",     "write",   "commute",  "reduce",
                                                         "inoutset", "combine", "unordered"};
    for (const ProcessContents& process : context.contents.processes) {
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

void slice_rows(const ExportContext& context, const RowSink& add) {
    const Contents& contents = context.contents;
    for (const Track& track : contents.tracks) {
        if (track.kind != Track::Kind::Thread) continue;
        for (const Slice& slice : contents.slices_of(track)) {
            add({track.process, track.thread.value, name_of(slice.kind), contents.names[slice.name].text,
                 slice.task ? Cell(contents.processes[track.process].id_of(slice.task)) : std::nullopt,
                 slice.interval.begin_ns, slice.interval.end_ns});
        }
    }
}

void region_rows(const ExportContext& context, const RowSink& add) {
    const Contents& contents = context.contents;
    for (const Track& track : contents.tracks) {
        if (track.kind != Track::Kind::Regions) continue;
        for (const Slice& slice : contents.slices_of(track)) {
            add({track.process, track.thread.value, contents.names[slice.name].text, slice.region->depth,
                 slice.interval.begin_ns, slice.interval.end_ns, slice.interval.duration_ns()});
        }
    }
}

void transfer_rows(const ExportContext& context, const RowSink& add) {
    for (const ProcessContents& process : context.contents.processes) {
        for (const Transfer& transfer : process.process.transfers) {
            add({process.index, cell_if(static_cast<bool>(transfer.data), transfer.data.value), transfer.from_node,
                 transfer.to_node, transfer.bytes, process.on_axis(transfer.interval.begin_ns),
                 process.on_axis(transfer.interval.end_ns)});
        }
    }
}

void message_rows(const ExportContext& context, const RowSink& add) {
    for (const Delivery& message : context.contents.messages)
        add({message.sender, message.receiver, message.send_ns, message.receive_ns, message.bytes, message.tag});
}

void counter_rows(const ExportContext& context, const RowSink& add) {
    const Counters counters(context.contents, nullptr);
    for (const ProcessContents& process : context.contents.processes) {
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
        {"about", {{"subject", kText}, {"statement", kText}}, about_rows},
        {"processes", {{"process"}, {"rank"}, {"host", kText}, {"command", kText}, {"start_ns"}, {"end_ns"},
                       {"complete"}}, process_rows},
        {"workers", {{"process"}, {"thread"}, {"id"}, {"name", kText}, {"kind", kText}, {"memory_node"}, {"tasks"},
                     {"total_ns"}, {"executing_ns"}, {"sleeping_ns"}}, worker_rows},
        {"kernels", {{"kernel", kText}, {"source", kText}, {"colour", kText}, {"count"}, {"total_ns"}, {"mean_ns"},
                     {"min_ns"}, {"max_ns"}, {"flops", kReal}}, kernel_rows},
        {"tasks", {{"id", "INTEGER PRIMARY KEY"}, {"process"}, {"number"}, {"kernel", kText}, {"thread"},
                   {"worker", kText}, {"submit_ns"}, {"ready_ns"}, {"start_ns"}, {"end_ns"}, {"duration_ns"}, {"parent"},
                   {"priority"}, {"iteration"}, {"sequence"}, {"flops"}, {"bytes"}, {"size", kText},
                   {"state", kText}, {"bytes_read"}, {"bytes_written"}, {"bytes_moved"}, {"queue"}, {"queued_ns"}},
         task_rows},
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
        {"counters", {{"process"}, {"name", kText}, {"time_ns"}, {"value", kReal}}, counter_rows},
        {"parallel_regions", {{"region", kText}, {"source", kText}, {"executions"}, {"members"}, {"total_ns"}},
         parallel_region_rows},
        {"loops", {{"loop", kText}, {"source", kText}, {"region", kText}, {"caller", kText}, {"count"}, {"threads"},
                   {"schedule", kText}, {"chunk"}, {"iterations"}, {"work_ns"}, {"imbalance_ns"}, {"runtime_ns"}},
         loop_rows},
    };
    // clang-format on
    return tables;
}

}  // namespace taskscope::exporting
