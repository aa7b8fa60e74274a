// Time is a whole number of nanoseconds, and intervals are half-open.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace taskscope {

using Ns = std::int64_t;

inline constexpr Ns kNever = std::numeric_limits<Ns>::max();
inline constexpr Ns kUnobserved = -1;

struct Interval {
    Ns begin_ns = 0;
    Ns end_ns = 0;

    Ns duration_ns() const { return end_ns - begin_ns; }
    bool contains(Ns time_ns) const { return begin_ns <= time_ns && time_ns < end_ns; }
    Ns overlap_ns(const Interval& other) const {
        return std::max<Ns>(0, std::min(end_ns, other.end_ns) - std::max(begin_ns, other.begin_ns));
    }
    bool operator==(const Interval&) const = default;
};

// `part / whole`, and 0 where there is no whole.
template <typename Part, typename Whole>
double ratio(Part part, Whole whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline Ns scaled(Ns time_ns, double factor) { return std::llrint(static_cast<double>(time_ns) * factor); }

}  // namespace taskscope
