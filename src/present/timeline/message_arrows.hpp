// The messages of a trace as arrows between lanes, thinned to what a picture can show.
#pragma once

#include <vector>

#include "base/time.hpp"

namespace taskscope {

struct Arrow {
    Interval flight;  // on the common axis
    std::uint32_t from_lane = 0;
    std::uint32_t to_lane = 0;
    std::uint64_t bytes = 0;
    std::int64_t tag = 0;
};

class MessageArrows {
public:
    struct Sample {
        std::vector<Arrow> arrows;
        std::size_t one_in = 1;  // of those that were asked for
    };

    MessageArrows() = default;
    explicit MessageArrows(std::vector<Arrow> arrows);

    std::size_t size() const { return arrows_.size(); }
    // At most `limit` of those that are in flight during `range` and start or end on one of the lanes.
    Sample sample(const Interval& range, std::size_t first_lane, std::size_t lane_count, std::size_t limit) const;

private:
    std::vector<Arrow> arrows_;      // by begin
    std::vector<Ns> latest_end_ns_;  // up to and including each
};

}  // namespace taskscope
