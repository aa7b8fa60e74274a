#include "trace/import/common/links.hpp"

namespace taskscope::import {

void link_processes(Draft& draft, std::span<const std::uint32_t> order, Ns origin_ns, Trace& trace) {
    std::vector<std::uint32_t> position(order.size());
    for (std::uint32_t i = 0; i < order.size(); ++i) position[order[i]] = trace.processes[i].number = i;

    std::sort(draft.cross_edges.begin(), draft.cross_edges.end());
    CrossEdge previous;
    draft.cross_edges.consume([&](const CrossEdge& edge) {
        const Process& from = trace.processes[position[edge.predecessor.process]];
        Process& to = trace.processes[position[edge.successor.process]];
        if (!from.tasks.counted(edge.predecessor.task) || !to.tasks.counted(edge.successor.task)) return;
        // Of several messages between two tasks, the last is kept.
        if (previous.predecessor == edge.predecessor && previous.successor == edge.successor)
            to.remote_edges.pop_back();
        previous = edge;
        const Ns released_ns =
            edge.arrived_ns != kNoTime ? edge.arrived_ns - origin_ns : from.end_ns(edge.predecessor.task);
        to.remote_edges.push_back({edge.successor.task, released_ns, from.number, edge.predecessor.task});
    });

    if (!draft.messages_observed) return;
    for (Process& process : trace.processes) process.communication.observed = true;
    const auto end_of = [&](const LinkEnd& end) {
        return Message::End{position[end.process], ThreadId(end.lane), end.time_ns - origin_ns};
    };
    sort_by(draft.links, [](const Link& link) { return link.from.time_ns; });
    trace.messages.reserve(trace.messages.size() + draft.links.size());
    draft.links.consume([&](const Link& link) {
        trace.messages.push_back({end_of(link.from), end_of(link.to), link.bytes, link.tag});
    });
}

}  // namespace taskscope::import
