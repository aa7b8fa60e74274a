#include "present/timeline/view.hpp"

#include "base/parallel.hpp"
#include "engine/analysis/lock_profile.hpp"
#include "engine/query/selection.hpp"
#include "present/timeline/list_lane.hpp"

namespace taskscope {
namespace {

std::vector<Arrow> hand_overs_of(const TraceView& view) {
    std::vector<Arrow> arrows;
    for (const auto& own : view.processes) {
        const Process& process = own->analysis.process;
        for (const LockWait& wait : process.locks.waits) {
            const Interval waited = own->on_axis(interval_of(process, wait));
            if (!wait.holder || waited.duration_ns() <= 0) continue;
            arrows.push_back({{waited.end_ns - scaled(waited.duration_ns(), wait.after_release), waited.end_ns},
                              own->lane_of(wait.holder),
                              own->lane_of(wait.after),
                              0,
                              wait.name.value});
        }
    }
    return arrows;
}

// A foreign trace may link things that have no lane, such as the hosts and switches of a simulated network.
bool joins_unknown_places(const Message& message) {
    return message.from.process == message.to.process && !(message.from.thread && message.to.thread);
}

std::vector<std::unique_ptr<Lane>> lanes_with_links(const ProcessView& process, bool has_links) {
    std::vector<std::unique_ptr<Lane>> lanes = lanes_of(process.context);
    if (has_links) lanes.insert(lanes.begin(), list_lane(Lane::Kind::Transfer, "other links", "program", {}, 1));
    return lanes;
}

// A message's end on a thread that has no lane is drawn on the first lane of its process.
std::vector<Arrow> arrows_of(const TraceView& view) {
    std::vector<std::optional<std::uint32_t>> first_lane(view.processes.size());
    for (std::size_t lane = view.lanes.size(); lane-- > 0;)
        first_lane[view.lanes[lane]->process] = static_cast<std::uint32_t>(lane);
    std::vector<Arrow> arrows;
    for (const auto& [from, to, bytes, tag] : view.trace.messages) {
        const auto lane_of = [&](const Message::End& end) {
            return end.thread ? view.processes[end.process]->lane_of_thread[end.thread] : first_lane[end.process];
        };
        const auto time_of = [&](const Message::End& end) {
            return end.time_ns + view.processes[end.process]->offset_ns;
        };
        const std::optional<std::uint32_t> from_lane = lane_of(from);
        const std::optional<std::uint32_t> to_lane = lane_of(to);
        if (from_lane && to_lane)
            arrows.push_back({{time_of(from), std::max(time_of(from), time_of(to))}, *from_lane, *to_lane, bytes, tag});
    }
    return arrows;
}

void add_crossings(TraceView& view) {
    const Available<RunGraph>& graph = view.open.graph();
    std::vector<std::vector<Crossing>> incoming(view.processes.size());
    std::vector<std::vector<Crossing>> outgoing(view.processes.size());
    for (const Crossing& edge :
         crossings_of(view.trace, graph ? std::span(graph->message_edges) : std::span<const MessageEdge>())) {
        incoming[edge.receiver].push_back(edge);
        outgoing[edge.sender].push_back(edge);
    }
    for (std::size_t i = 0; i < view.processes.size(); ++i) {
        const auto by_task = [&](const std::vector<Crossing>& edges, TaskId Crossing::*end) {
            return Grouped<TaskId, Crossing>(edges.empty() ? 0 : view.trace.processes[i].tasks.size(), [&](auto emit) {
                for (const Crossing& edge : edges) emit(edge.*end, edge);
            });
        };
        view.processes[i]->crossings_in = by_task(incoming[i], &Crossing::consumer);
        view.processes[i]->crossings_out = by_task(outgoing[i], &Crossing::producer);
    }
}

}  // namespace

ProcessView::ProcessView(const ProcessAnalysis& of, const Legend& legend, Ns offset)
    : analysis(of),
      offset_ns(offset),
      index(of.process),
      classes(of, legend),
      lane_of_thread(of.process.threads.size(), 0) {
    const TaskTable& tasks = of.process.tasks;
    successors = {tasks.size(), [&](auto emit) {
                      for (const TaskId task : tasks.ids()) {
                          for (const TaskId predecessor : tasks.predecessors[task]) emit(predecessor, task);
                      }
                  }};
    if (!of.graph()) return;
    turns.emplace(of.process, *of.graph());
    message_waits.emplace(of.process, *of.graph());
}

TraceView::TraceView(Trace loaded, std::string selection, Invocation named)
    : open(std::move(loaded), {.timeline = true}, std::move(selection)),
      invocation(std::move(named)),
      summary(summarise(open)),
      legend(summary) {
    const std::vector<Ns> offsets_ns = trace.offsets_ns();
    for (const ProcessAnalysis& analysis : open.processes)
        processes.push_back(std::make_unique<ProcessView>(analysis, legend, offsets_ns[processes.size()]));
    main = processes[summary.main].get();
    std::vector<bool> has_links(processes.size());
    for (const Message& message : trace.messages) {
        if (!trace.source.format.empty() && joins_unknown_places(message)) has_links[message.from.process] = true;
    }
    const auto build_lanes = [&] {
        for (std::size_t i = 0; i < processes.size(); ++i) {
            for (std::unique_ptr<Lane>& lane : lanes_with_links(*processes[i], has_links[i])) {
                lane->process = i;
                if (lane->thread) processes[i]->lane_of_thread[lane->thread] = static_cast<std::uint32_t>(lanes.size());
                lanes.push_back(std::move(lane));
            }
        }
    };
    in_parallel(build_lanes, [&] { tracks = tracks_of(main->analysis, main->classes, legend, main->offset_ns); });
    add_crossings(*this);
    paths = paths_of(open, summary);
    arrows = MessageArrows(arrows_of(*this));
    hand_overs = MessageArrows(hand_overs_of(*this));
}

Trace TraceView::cut_to(const Interval& range) const {
    const Ns shift_ns = main->analysis.process.earlier.time_ns - window_origin_ns();
    Trace copy = trace;
    apply_selection(copy, {.from_ns = std::max<Ns>(0, range.begin_ns + shift_ns), .to_ns = range.end_ns + shift_ns});
    return copy;
}

std::vector<std::size_t> TraceView::path_steps_in(const Path& path, const Interval& range, std::size_t limit) const {
    const auto& stops = path.stops;
    const auto index_where = [&](auto is_before) {
        return static_cast<std::size_t>(std::partition_point(stops.begin(), stops.end(), is_before) - stops.begin());
    };
    // One more on each side, so that the line reaches the edges.
    const std::size_t first =
        std::max<std::size_t>(index_where([&](const auto& stop) { return on_axis(stop).end_ns <= range.begin_ns; }),
                              1) -
        1;
    const std::size_t last = std::min(
        index_where([&](const auto& stop) { return on_axis(stop).begin_ns < range.end_ns; }) + 1, stops.size());
    std::vector<std::size_t> steps;
    for (std::size_t i = first; i < last; i += (last - first + limit - 1) / limit) steps.push_back(i);
    return steps;
}

}  // namespace taskscope
