#include "trace/device/graph_shapes.hpp"

#include <set>
#include <utility>

namespace taskscope::device {

void GraphShapes::add(const Activity& activity) {
    if (activity.kind == ActivityKind::GraphEdge) pending_edges_.emplace_back(activity.object, activity.other);
    if (activity.kind == ActivityKind::GraphClone) originals_[activity.object] = origin_of(activity.other);
}

std::uint64_t GraphShapes::origin_of(std::uint64_t node) const {
    const auto found = originals_.find(node);
    return found != originals_.end() ? found->second : node;
}

std::vector<std::vector<std::size_t>> GraphShapes::edges_among(std::span<const Activity* const> operations) {
    for (const auto& [node, before] : std::exchange(pending_edges_, {}))
        predecessors_.emplace(origin_of(node), origin_of(before));
    if (predecessors_.empty() || operations.front()->object == 0) return {};
    // They are in order of time, and a node's predecessors have begun before it.
    std::map<std::uint64_t, std::size_t> places;
    std::vector<std::vector<std::size_t>> edges(operations.size());
    for (std::size_t i = 0; i < operations.size(); ++i) {
        const std::uint64_t origin = origin_of(operations[i]->object);
        std::set<std::uint64_t> seen;
        for (std::vector<std::uint64_t> open{origin}; !open.empty();) {
            const auto [first, last] = predecessors_.equal_range(open.back());
            open.pop_back();
            for (auto edge = first; edge != last; ++edge) {
                if (!seen.insert(edge->second).second) continue;
                const auto place = places.find(edge->second);
                place != places.end() ? edges[i].push_back(place->second) : open.push_back(edge->second);
            }
        }
        places[origin] = i;
    }
    return edges;
}

}  // namespace taskscope::device
