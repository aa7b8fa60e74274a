#include "present/json/measured_json.hpp"
#include "present/json/view_json.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxShownNeighbours = 50;
constexpr std::size_t kMaxShownAccesses = 32;

std::string_view name_of(AccessMode mode) {
    constexpr std::array<std::string_view, 12> kNames{"read",
                                                      "write",
                                                      "commute",
                                                      "reduce",
                                                      "inoutset",
                                                      "combine",
                                                      "unordered",
                                                      "overwrite",
                                                      "update",
                                                      "unordered read",
                                                      "unordered overwrite",
                                                      "unordered update"};
    return kNames[static_cast<std::size_t>(mode)];
}

void write_crossings(JsonWriter& json, const TraceView& view, std::span<const Crossing> edges, bool incoming) {
    json.objects(incoming ? "remote_predecessors" : "remote_successors",
                 edges.first(std::min(edges.size(), kMaxShownNeighbours)), [&](const Crossing& edge) {
                     const std::uint32_t process = incoming ? edge.sender : edge.receiver;
                     write_place(json, *view.processes[process], incoming ? edge.producer : edge.consumer);
                     json.field("process", process);
                     json.field("bytes", edge.bytes);
                 });
}

void write_readiness(JsonWriter& json, const ProcessView& view, TaskId task) {
    const Process& process = view.analysis.process;
    const Available<StrandGraph>& graph = view.analysis.graph();
    const Ns ready_ns = ready_ns_of(process, graph ? &*graph : nullptr, task);
    json.field_if(ready_ns != kUnobserved, "ready", ready_ns + view.offset_ns);
    std::string queue;
    for (const Thread& thread : process.threads) {
        if (thread.worker && process.tasks.queue[task] == thread.worker->id) queue = thread.worker->name;
    }
    json.text_or_null("queue", queue);
    json.field_if(!queue.empty(), "queued_ns", time_in_queue(process, task).duration_ns());
}

void write_family(JsonWriter& json, const ProcessView& view, TaskId task) {
    const Process& process = view.analysis.process;
    const TaskTable& tasks = process.tasks;
    if (const TaskId parent = tasks.parent[task]; parent && tasks.kind[parent] == TaskKind::Explicit) {
        json.key("parent").object([&] { write_place(json, view, parent); });
    } else {
        json.field("parent", nullptr);
    }
    std::vector<TaskId> children;
    const Available<StrandGraph>& graph = view.analysis.graph();
    for (StrandId strand = tasks.first_strand[task]; graph && strand && children.size() < kMaxShownNeighbours;
         strand = process.strands.next[strand]) {
        if (const TaskId child = graph->spawned[strand]; child && tasks.kind[child] == TaskKind::Explicit)
            children.push_back(child);
    }
    json.objects("children", children, [&](TaskId child) { write_place(json, view, child); });
}

// On each path, the steps that lead back and on from the task's start, whether it lies on that path or not.
void write_nearest_steps(JsonWriter& json, const TraceView& view, std::size_t process, TaskId task) {
    const Process& own = view.trace.processes[process];
    const Ns begin_ns = std::max(own.begin_ns(task), own.tasks.submit_ns[task]) + view.processes[process]->offset_ns;
    json.objects("nearest_steps", view.paths, [&](const Path& path) {
        const auto first = path.stops.begin();
        auto next = std::partition_point(first, path.stops.end(),
                                         [&](const auto& stop) { return view.on_axis(stop).begin_ns < begin_ns; });
        json.field("back", next - first - 1);
        while (next != path.stops.end() && next->process == process && own.strands.task[next->strand] == task) ++next;
        json.field("on", next - first);
    });
}

}  // namespace

void write_place(JsonWriter& json, const ProcessView& view, TaskId task) {
    const Process& process = view.analysis.process;
    const StrandId first = process.tasks.first_strand[task];
    const Ns begin_ns = first ? process.begin_ns(task) : process.tasks.submit_ns[task];
    json.field("task", view.index.number_of(task));
    json.field("name", view.index.name_of(task));
    json.field_if(static_cast<bool>(first), "lane", first ? view.lane_of(first) : 0);
    json.field("begin", begin_ns + view.offset_ns);
    json.field("end", std::max(begin_ns, process.end_ns(task)) + view.offset_ns);
    json.field("category", view.classes.of(task, Mode::Kernel));
}

void write_task(JsonWriter& json, const TraceView& trace_view, std::size_t process_index, TaskId task) {
    const ProcessView& view = *trace_view.processes[process_index];
    const Process& process = view.analysis.process;
    const TaskTable& tasks = process.tasks;
    write_place(json, view, task);
    json.field("process", process_index);
    json.field("kernel", process.kernel_of(task).name);
    json.text_or_null("source", process.kernel_of(task).source);
    json.text_or_null("site", process.kernel_of(task).site);
    json.field_if(process.unobserved.submissions.empty(), "submit", tasks.submit_ns[task] + view.offset_ns);
    json.field("outside", tasks.has(task, task_flag::kOutsideWindow));
    json.field("own_ns", process.own_ns(task));
    json.field("slack_ns", view.classes.slack_ns(task));
    json.field("outlier", view.classes.is_outlier(task));
    json.field("priority", tasks.priority[task]);
    json.field("iteration", tasks.iteration[task]);
    json.field("sequence", tasks.sequence[task]);
    json.field("flops", tasks.flops[task]);
    write_task_detail(json, process, task);
    write_readiness(json, view, task);
    write_volume(json, view.volumes().of(task));
    const std::span<const Access> accesses = tasks.accesses[task];
    json.objects("data", accesses.first(std::min(accesses.size(), kMaxShownAccesses)), [&](Access access) {
        const Datum& datum = process.data[access.data()];
        json.field("name", datum.key >> 20 == 0 ? fmt::format("#{}", datum.key) : fmt::format("{:#x}", datum.key));
        json.field("mode", name_of(access.declared()));
        json.field_if(datum.bytes > 0, "bytes", datum.bytes);
    });
    const auto write_neighbour = [&](TaskId other) { write_place(json, view, other); };
    json.objects("predecessors", neighbours_of(tasks, tasks.predecessors, task, kMaxShownNeighbours), write_neighbour);
    json.objects("successors", neighbours_of(tasks, view.successors, task, kMaxShownNeighbours), write_neighbour);
    write_family(json, view, task);
    write_nearest_steps(json, trace_view, process_index, task);
    write_crossings(json, trace_view, view.crossings_in[task], true);
    write_crossings(json, trace_view, view.crossings_out[task], false);

    const Available<StrandGraph>& graph = view.analysis.graph();
    const Available<Explanation> why =
        graph ? explain_start(process, *graph, view.turns.value(), view.index, task, &view.message_waits.value())
              : Unavailable{graph.because()};
    json.field("verdict", why ? why->verdict : "Why it started then is unavailable, because " + why.because() + ".");
    json.objects("waits", why ? std::span(why->delays) : std::span<const Delay>(), [&](const Delay& delay) {
        json.field("kind", name_of(delay.kind));
        json.field("duration_ns", delay.interval.duration_ns());
        json.field("text", delay.text);
        json.field("task", delay.culprit ? view.index.number_of(delay.culprit) : 0);
    });
}

}  // namespace taskscope
