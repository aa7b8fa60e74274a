#include "engine/graph/run_graph.hpp"

namespace taskscope {

void RunGraph::add_part(const Process& process, const StrandGraph& graph, std::size_t index, Ns offset_ns) {
    parts_.push_back({process, graph, index, offset_ns, node_count_, task_count_});
    part_node_count_ = node_count_ += graph.size();
    task_count_ += process.tasks.size();
}

const RunGraph::Part* RunGraph::part_of(RunNode node) const {
    if (node.value >= part_node_count_) return nullptr;
    return &*(std::partition_point(parts_.begin(), parts_.end(),
                                   [&](const Part& part) { return part.first_node <= node.value; }) -
              1);
}

const RunGraph::Part* RunGraph::predecessor_of(const Part& part) const {
    const std::optional<std::size_t> index = parts_.size() > 1 ? succession.predecessor(part.index) : std::nullopt;
    if (!index) return nullptr;
    const auto found =
        std::partition_point(parts_.begin(), parts_.end(), [&](const Part& other) { return other.index < *index; });
    return found != parts_.end() && found->index == *index ? &*found : nullptr;
}

std::optional<Ns> RunGraph::released_ns(const Part& part, NodeId node) const {
    if (released_ns_.empty() || released_ns_[part.node(node)] == kUnobserved) return std::nullopt;
    return released_ns_[part.node(node)] - part.offset_ns;
}

bool RunGraph::set_links(const BigVector<Link>& links) {
    if (links.empty()) return true;
    links_ = {node_count_, [&](auto emit) {
                  for (const Link& link : links) emit(link.from, link);
              }};
    released_ns_.assign(node_count_, kUnobserved);
    for (const Link& link : links_.values()) {
        const Part* part = part_of(link.from);
        const Ns finish_ns = part != nullptr
                                 ? part->offset_ns + part->graph.finish_ns(part->process, part->own(link.from))
                                 : released_ns_[link.from];
        released_ns_[link.to] = std::max(released_ns_[link.to], finish_ns);
    }

    Countdowns<RunNode> waiting(node_count_);
    for (const RunNode node : waiting.ids())
        for_each_successor(node, part_of(node), [&](RunNode next) { waiting.raise(next); });
    BigVector<RunNode> free;
    for (const RunNode node : waiting.ids()) {
        if (waiting.is_zero(node)) free.push_back(node);
    }
    order_.reserve(node_count_);
    while (!free.empty()) {
        order_.push_back(free.back());
        free.pop_back();
        for_each_successor(order_.back(), part_of(order_.back()), [&](RunNode next) {
            if (waiting.lower(next)) free.push_back(next);
        });
    }
    return order_.size() == node_count_;
}

}  // namespace taskscope
