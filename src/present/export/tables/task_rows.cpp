#include "engine/query/why.hpp"
#include "present/export/common/task_facts.hpp"
#include "present/export/tables/rows.hpp"

namespace taskscope::exporting {
namespace {

// What the analyses say of a process's tasks, as far as it is wanted.
class TaskResults {
public:
    TaskResults(const TableSource& source, const ProcessContents& contents, const RowSink& sink)
        : process_(contents.process) {
        const bool explains = sink.wants("delay_cause") || sink.wants("delay_ns");
        if (!explains && !sink.wants("ready_ns") && !sink.wants("slack_ns") && !sink.wants("on_path")) return;
        const Available<StrandGraph>& own = source.open.processes[contents.index].graph();
        if (!own) return;
        graph = &*own;
        if (sink.wants("slack_ns")) slack_ns_ = slack_of_tasks(process_, *graph, observed_weights(process_));
        if (explains) {
            turns_.emplace(process_, *graph);
            messages_.emplace(process_, *graph);
        }
        if (!sink.wants("on_path") || !source.open.path()) return;
        on_path_.assign(process_.tasks.size(), 0);
        for (const ObservedPath::Stop& stop : source.open.path()->stops) {
            if (stop.process == contents.index) on_path_[process_.strands.task[stop.strand]] = 1;
        }
    }

    Cell slack_ns(TaskId task) const { return slack_ns_.empty() ? Cell(std::nullopt) : slack_ns_[task]; }
    Cell on_path(TaskId task) const { return on_path_.empty() ? Cell(std::nullopt) : on_path_[task]; }

    // The cause that held it up longest, and all the time that it was held up.
    std::pair<Cell, Cell> delay(TaskId task) const {
        if (!turns_ || !messages_) return {std::nullopt, std::nullopt};
        const std::vector<Delay> delays = delays_of(process_, *graph, *turns_, *messages_, task);
        if (delays.empty()) return {std::nullopt, 0};
        return {name_of(longest_of(delays).kind), delays.back().interval.end_ns - delays.front().interval.begin_ns};
    }

    const StrandGraph* graph = nullptr;

private:
    const Process& process_;
    Column<TaskId, Ns> slack_ns_;
    Column<TaskId, std::uint8_t> on_path_;
    std::optional<Exclusions> turns_;
    std::optional<MessageWaits> messages_;
};

}  // namespace

void task_rows(const TableSource& source, const RowSink& add) {
    TaskFacts facts(source.outline(), false);
    const bool wants_bytes = add.wants("bytes_read") || add.wants("bytes_written") || add.wants("bytes_moved");
    for (const ProcessContents& contents : source.outline().processes) {
        const Process& process = contents.process;
        const TaskTable& tasks = process.tasks;
        const Measurements& measured = process.measurements;
        const TaskResults results(source, contents, add);
        const bool timed = process.unobserved.times.empty();
        for (const TaskId task : contents.tasks()) {
            const StrandId last = timed ? tasks.last_strand[task] : StrandId();
            const Thread* thread = last ? &process.threads[process.thread_of(last)] : nullptr;
            const std::optional<std::int64_t> size = measured.size[task];
            const DataVolume volume = wants_bytes ? facts.volume(contents, task) : DataVolume{{0}, {0}, {0}};
            const auto [delay_cause, delay_ns] =
                last ? results.delay(task) : std::pair<Cell, Cell>(std::nullopt, std::nullopt);
            TaskId parent = tasks.parent[task];
            if (parent && tasks.kind[parent] == TaskKind::Batch) parent = tasks.parent[parent];
            add({contents.id_of(task),
                 contents.index,
                 contents.numbers.number_of(task),
                 process.kernel_of(task).name,
                 last ? Cell(thread - process.threads.data()) : std::nullopt,
                 last && thread->worker ? Cell(thread->worker->name) : std::nullopt,
                 contents.submit_ns(task),
                 contents.on_axis(ready_ns_of(process, results.graph, task)),
                 cell_if(timed, contents.on_axis(process.begin_ns(task))),
                 cell_if(timed, contents.on_axis(process.end_ns(task))),
                 cell_if(timed, process.own_ns(task)),
                 parent && tasks.counted(parent) ? Cell(contents.id_of(parent)) : std::nullopt,
                 tasks.priority[task],
                 tasks.iteration[task],
                 tasks.sequence[task],
                 tasks.flops[task],
                 measured.bytes[task],
                 size ? Cell(measured.sizes[static_cast<std::size_t>(*size)]) : std::nullopt,
                 volume.read_bytes,
                 volume.written_bytes,
                 volume.moved_bytes,
                 tasks.queue[task],
                 contents.on_axis(tasks.queued_ns[task]),
                 cell_if(timed, results.slack_ns(task)),
                 cell_if(timed, results.on_path(task)),
                 delay_ns,
                 delay_cause});
        }
    }
}

void cancelled_task_rows(const TableSource& source, const RowSink& add) {
    TaskFacts facts(source.outline(), false);
    for (const ProcessContents& contents : source.outline().processes) {
        const TaskTable& tasks = contents.process.tasks;
        for (const TaskId task : facts.relays(contents)) {
            add({contents.index, contents.process.kernel_of(task).name, contents.submit_ns(task), tasks.priority[task],
                 tasks.iteration[task], tasks.sequence[task]});
        }
    }
}

}  // namespace taskscope::exporting
