#include "present/timeline/crossings.hpp"

namespace taskscope {

std::vector<Crossing> crossings_of(const Trace& trace, std::span<const MessageEdge> message_edges) {
    constexpr std::size_t kNoMessage = SIZE_MAX;
    std::vector<MessageEdge> edges(message_edges.begin(), message_edges.end());
    std::map<std::uint32_t, std::uint32_t> by_number;
    for (std::uint32_t i = 0; i < trace.processes.size(); ++i) by_number[trace.processes[i].number] = i;
    for (std::uint32_t i = 0; i < trace.processes.size(); ++i) {
        for (const RemoteEdge& edge : trace.processes[i].remote_edges) {
            const auto other = by_number.find(edge.process);
            if (other != by_number.end() && trace.processes[other->second].tasks.counted(edge.predecessor))
                edges.push_back({other->second, edge.predecessor, i, edge.successor, kNoMessage});
        }
    }
    const auto pair_of = [](const auto& e) { return std::tuple(e.receiver, e.consumer, e.sender, e.producer); };
    const auto key = [&](const MessageEdge& edge) { return std::pair(pair_of(edge), edge.message); };
    std::ranges::sort(edges, {}, key);
    std::vector<Crossing> crossings;
    for (std::size_t i = 0; i < edges.size(); ++i) {
        const MessageEdge& edge = edges[i];
        if (i > 0 && key(edges[i - 1]) == key(edge)) continue;
        if (crossings.empty() || pair_of(crossings.back()) != pair_of(edge))
            crossings.push_back({edge.receiver, edge.consumer, edge.sender, edge.producer});
        if (edge.message != kNoMessage)
            crossings.back().bytes = crossings.back().bytes.value_or(0) + trace.messages[edge.message].bytes;
    }
    return crossings;
}

}  // namespace taskscope
