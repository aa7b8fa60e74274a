#include "engine/analysis/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

#include "base/time.hpp"

namespace taskscope {
namespace {

double t_quantile(double probability, double degrees_of_freedom) {
    return boost::math::quantile(boost::math::students_t(degrees_of_freedom), probability);
}

double mean_of(std::span<const double> values) {
    return ratio(std::accumulate(values.begin(), values.end(), 0.0), values.size());
}

}  // namespace

double Estimate::lower_bound(double confidence) const {
    return mean - t_quantile(confidence, degrees_of_freedom) * standard_error;
}
double Estimate::upper_bound() const { return mean + t_quantile(0.95, degrees_of_freedom) * standard_error; }

double Estimate::p_value_above(double threshold) const {
    if (standard_error == 0) return mean > threshold ? 0 : 1;
    return boost::math::cdf(
        boost::math::complement(boost::math::students_t(degrees_of_freedom), (mean - threshold) / standard_error));
}

double median_of(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values.empty() ? 0 : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Estimate estimate_mean(std::span<const double> values) {
    const double mean = mean_of(values);
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    const auto count = static_cast<double>(values.size());
    return {mean, std::sqrt(squares / (count - 1) / count), count - 1};
}

Estimate estimate_difference(std::span<const double> from, std::span<const double> to) {
    const Estimate a = estimate_mean(from);
    const Estimate b = estimate_mean(to);
    const double variance_a = a.standard_error * a.standard_error;
    const double variance_b = b.standard_error * b.standard_error;
    const double variance = variance_a + variance_b;
    const double freedom = ratio(variance * variance, variance_a * variance_a / a.degrees_of_freedom +
                                                          variance_b * variance_b / b.degrees_of_freedom);
    return {b.mean - a.mean, std::sqrt(variance), std::max(freedom, 1.0)};
}

std::vector<bool> holm_rejections(std::span<const double> p_values) {
    std::vector<std::size_t> order(p_values.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return p_values[a] < p_values[b]; });
    std::vector<bool> rejected(p_values.size());
    for (std::size_t rank = 0; rank < order.size() && p_values[order[rank]] <= ratio(0.05, order.size() - rank); ++rank)
        rejected[order[rank]] = true;
    return rejected;
}

LineFit::LineFit(std::span<const double> x, std::span<const double> y)
    : count_(static_cast<double>(x.size())), mean_x_(mean_of(x)), mean_y_(mean_of(y)) {
    double covariance = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        spread_x_ += (x[i] - mean_x_) * (x[i] - mean_x_);
        covariance += (x[i] - mean_x_) * (y[i] - mean_y_);
    }
    slope_ = ratio(covariance, spread_x_);
    double squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i) squares += (y[i] - at(x[i])) * (y[i] - at(x[i]));
    margin_ = t_quantile(0.975, count_ - 2) * std::sqrt(squares / (count_ - 2));
}

double LineFit::upper_prediction_limit(double x) const {
    return at(x) + margin_ * std::sqrt(1 + 1 / count_ + ratio((x - mean_x_) * (x - mean_x_), spread_x_));
}

}  // namespace taskscope
