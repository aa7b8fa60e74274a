#include "engine/predict/scaling_fit.hpp"

namespace taskscope {
namespace {

constexpr double kLeastRealRise = 0.05;

}  // namespace

std::size_t ScalingFit::nearest_count(std::size_t count) const {
    return std::ranges::min(workers, {}, [&](std::size_t known) { return std::abs(std::log(ratio(known, count))); });
}

double ScalingFit::at(const Curve& curve, std::size_t count) const {
    const auto above = static_cast<std::size_t>(std::ranges::lower_bound(workers, count) - workers.begin());
    if (above == 0 || above == workers.size()) return above == 0 ? curve.front() : curve.back();
    return std::lerp(curve[above - 1], curve[above],
                     ratio(count - workers[above - 1], workers[above] - workers[above - 1]));
}

double ScalingFit::slowdown_at(const Curve& curve, std::size_t count, double busy) const {
    if (count <= workers.back() || workers.size() < 2) return at(curve, count);
    const std::size_t last = workers.size() - 1;
    const double rise = curve[last] - curve[last - 1];
    const double more_busy = busy_workers[last] - busy_workers[last - 1];
    if (rise < kLeastRealRise * curve[last] || more_busy <= 0) return curve[last];
    const double slope = std::min(rise / more_busy, curve[last] / busy_workers[last]);
    return curve[last] + slope * std::max(0.0, busy - busy_workers[last]);
}

}  // namespace taskscope
