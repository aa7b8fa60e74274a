#include "present/timeline/paths.hpp"

namespace taskscope {
namespace {

using Stops = std::vector<ObservedPath::Stop>;

// The program's own code is a stop only where it is long enough to see, unless the path has nothing else.
Stops worth_a_stop(const Stops& all, const Trace& trace) {
    const auto longer_than = [&](double share) {
        Stops stops;
        std::copy_if(all.begin(), all.end(), std::back_inserter(stops), [&](const ObservedPath::Stop& stop) {
            const Process& process = trace.processes[stop.process];
            const bool is_task = process.tasks.kind[process.strands.task[stop.strand]] == TaskKind::Explicit;
            return process.strands.weight_ns(stop.strand) > (is_task ? 0 : scaled(process.duration_ns, share));
        });
        return stops;
    };
    Stops visible = longer_than(0.0005);
    return visible.empty() ? longer_than(0) : visible;
}

// Every strand of the chain that `span_of` weighs.
Stops heaviest_chain(const RunGraph& graph) {
    std::vector<Weights> weights;
    for (const RunGraph::Part& part : graph.parts()) weights.push_back(observed_weights(part.process));
    const auto strand_of = [](RunNode node, const RunGraph::Part* part) {
        return part != nullptr ? part->graph.strand_of(part->own(node)) : StrandId();
    };
    Column<RunNode, Ns> before_ns(graph.node_count());
    Column<RunNode, RunNode> previous(graph.node_count(), RunNode());
    RunNode last;
    Ns span_ns = 0;
    graph.for_each_in_order([&](RunNode node, const RunGraph::Part* part) {
        const StrandId strand = strand_of(node, part);
        const Ns through_ns =
            before_ns[node] + (strand ? weights[static_cast<std::size_t>(part - graph.parts().data())][strand] : 0);
        if (through_ns > span_ns) last = node;
        span_ns = std::max(span_ns, through_ns);
        graph.for_each_successor(node, part, [&](RunNode next) {
            if (through_ns <= before_ns[next]) return;
            before_ns[next] = through_ns;
            previous[next] = node;
        });
    });
    Stops stops;
    for (RunNode node = last; node; node = previous[node]) {
        const RunGraph::Part* part = graph.part_of(node);
        if (const StrandId strand = strand_of(node, part))
            stops.push_back({static_cast<std::uint32_t>(part->index), strand});
    }
    std::reverse(stops.begin(), stops.end());
    return stops;
}

}  // namespace

std::array<Path, kPaths> paths_of(const OpenTrace& open, const Summary& summary) {
    Path critical{"critical path", "the longest chain of dependent work; no schedule can beat it"};
    Path observed{"observed path", "what held this run up, busy workers included; it spans the whole run"};
    if (summary.work && open.graph()) {
        critical.length_ns = summary.work->span_ns;
        critical.chain = heaviest_chain(*open.graph());
        critical.stops = worth_a_stop(critical.chain, open.trace);
    }
    if (summary.path) {
        observed.length_ns = summary.path->length_ns;
        observed.stops = worth_a_stop(summary.path->stops, open.trace);
    }
    return {std::move(critical), std::move(observed)};
}

}  // namespace taskscope
