// The nodes and edges of CUDA graphs.
#pragma once

#include <map>

#include "trace/device/log.hpp"

namespace taskscope::device {

class GraphShapes {
public:
    // It takes edges and clones, and ignores all else.
    void add(const Activity& activity);
    // For each operation of one launch, the places among them of those that it follows. A node that leaves no record
    // passes its edges on. Empty if the shape is not known.
    std::vector<std::vector<std::size_t>> edges_among(std::span<const Activity* const> operations);

private:
    std::uint64_t origin_of(std::uint64_t node) const;

    std::map<std::uint64_t, std::uint64_t> originals_;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> pending_edges_;
    std::multimap<std::uint64_t, std::uint64_t> predecessors_;  // between origins
};

}  // namespace taskscope::device
