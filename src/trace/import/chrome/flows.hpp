// Arrows from one slice to another.
#pragma once

#include "trace/import/chrome/timeline.hpp"

namespace taskscope::import::chrome {

struct FlowEnd {
    static constexpr std::uint32_t kNoSlice = 0xFFFFFFFF;

    Track* track = nullptr;
    std::uint32_t slice = kNoSlice;
    Ns time_ns = 0;

    explicit operator bool() const { return slice != kNoSlice; }
    Slice& operator*() const { return track->slices[slice]; }
};

struct Flow {
    FlowEnd from;  // a launch may have no slice here
    FlowEnd to;
    FlowKind kind = FlowKind::Dependency;
    std::uint32_t event = 0;
};

// Which slice lies around which. The tracks' slices must be sorted, and stay as they are.
class Nesting {
public:
    std::uint32_t parent_of(const Track& track, std::uint32_t slice);
    // The innermost slice around the time, its ends included, among the first `count`.
    std::uint32_t slice_around(const Track& track, Ns time_ns, std::size_t count);

private:
    tsl::robin_map<const Track*, std::vector<std::uint32_t>> parents_;
};

// Joins the points of each flow, and binds them to slices.
Pile<Flow> bind_flows(Timeline& timeline, Nesting& nesting, Draft& draft);

}  // namespace taskscope::import::chrome
