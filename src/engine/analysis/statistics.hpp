// Inference from small samples.
#pragma once

#include <span>
#include <vector>

namespace taskscope {

// An estimated mean, with Student's t for its uncertainty.
struct Estimate {
    double mean = 0;
    double standard_error = 0;
    double degrees_of_freedom = 0;

    // Each is one-sided, at 95% unless it is told otherwise.
    double lower_bound(double confidence = 0.95) const;
    double upper_bound() const;
    // The chance of so large a mean if the true one were `threshold`.
    double p_value_above(double threshold) const;
};

// Of an even number, the mean of the middle two; of none, 0.
double median_of(std::vector<double> values);

// Both need at least two values in each sample.
Estimate estimate_mean(std::span<const double> values);
Estimate estimate_difference(std::span<const double> from, std::span<const double> to);  // Welch's

// Which hypotheses Holm's procedure rejects, at 5% for the whole family.
std::vector<bool> holm_rejections(std::span<const double> p_values);

// Least squares, on at least three points.
class LineFit {
public:
    LineFit(std::span<const double> x, std::span<const double> y);

    double at(double x) const { return mean_y_ + slope_ * (x - mean_x_); }
    double upper_prediction_limit(double x) const;  // of the two-sided 95% interval

private:
    double count_;
    double mean_x_;
    double mean_y_;
    double spread_x_ = 0;
    double slope_ = 0;
    double margin_ = 0;
};

}  // namespace taskscope
