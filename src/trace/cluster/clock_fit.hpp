// Fits the clocks of several hosts to the first one's, from nothing but "this came before that".
//
// A message from A to B bounds B's offset from below, and one from B to A bounds it from above. Where both clocks run
// evenly, the true offset is a line between the two sets of bounds: the fit is one such line, and the uncertainty is
// how far any other could lie from it.
#pragma once

#include <map>
#include <vector>

#include "trace/model/communication.hpp"

namespace taskscope::cluster {

// Twice what quartz is sold for.
inline constexpr double kMaxDrift = 500e-6;

// Keeps only what can bind a line: the lower convex hull of delay over time, which is a few dozen points.
struct ClockEvidence {
    struct Order {
        Ns before_ns = 0;  // on the clock of the first domain
        Ns after_ns = 0;   // on that of the second
    };

    std::map<std::pair<std::size_t, std::size_t>, std::vector<Order>> orders;

    void add(std::size_t first_domain, std::size_t second_domain, const Order& order);
    void merge(const ClockEvidence& other);
};

// What is assumed of the clocks where the evidence leaves room.
enum class ClockPrior : std::uint8_t { Unrelated, NearlyEqual };

// `lives` has each domain's first and last moment on its own clock. The result has no names.
std::vector<ClockFit> fit_clocks(const std::vector<Interval>& lives, ClockEvidence evidence,
                                 ClockPrior prior = ClockPrior::Unrelated);

}  // namespace taskscope::cluster
