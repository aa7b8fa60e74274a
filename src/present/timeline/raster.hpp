// Level of detail: how much of each category lies in each pixel, at a cost that depends on the pixels and not on the
// number of things behind them.
#pragma once

#include <vector>

#include "base/column.hpp"
#include "base/time.hpp"

namespace taskscope {

struct Pixels {
    Interval range;
    std::size_t count = 1;

    Ns edge_ns(std::size_t index) const { return range.begin_ns + scaled(range.duration_ns(), ratio(index, count)); }
    Interval at(std::size_t index) const { return {edge_ns(index), edge_ns(index + 1)}; }
};

class Raster {
public:
    Raster(std::size_t pixels, std::size_t categories) : categories_(categories), values_(pixels * categories) {}

    std::size_t categories() const { return categories_; }
    double* pixel(std::size_t index) { return values_.data() + index * categories_; }
    const double* pixel(std::size_t index) const { return values_.data() + index * categories_; }

private:
    std::size_t categories_;
    std::vector<double> values_;
};

// Running totals by category over intervals that are in order and do not overlap. A Source has
//     std::size_t size();   Interval interval(i);   void add(i, const Interval& part, double* totals);
// Whole blocks of items are looked up; only those at a pixel's two edges are visited.
template <typename Source>
class RunningTotals {
public:
    RunningTotals(Source source, std::size_t categories) : source_(std::move(source)), categories_(categories) {
        std::vector<double> totals(categories);
        checkpoints_.reserve((source_.size() / kBlock + 1) * categories);
        for (std::size_t i = 0; i < source_.size(); ++i) {
            if (i % kBlock == 0) {
                checkpoints_.insert(checkpoints_.end(), totals.begin(), totals.end());
                block_begins_ns_.push_back(source_.interval(i).begin_ns);
            }
            source_.add(i, source_.interval(i), totals.data());
        }
    }

    const Source& source() const { return source_; }

    // The first item that ends after `time_ns`.
    std::size_t first_after(Ns time_ns) const {
        const auto later = std::lower_bound(block_begins_ns_.begin(), block_begins_ns_.end(), time_ns);
        std::size_t item = later == block_begins_ns_.begin()
                               ? 0
                               : static_cast<std::size_t>(later - block_begins_ns_.begin() - 1) * kBlock;
        while (item < source_.size() && source_.interval(item).end_ns <= time_ns) ++item;
        return item;
    }

    void add_to(Raster& raster, const Pixels& pixels) const {
        std::size_t item = first_after(pixels.range.begin_ns);
        for (std::size_t x = 0; x < pixels.count; ++x) {
            const Interval pixel = pixels.at(x);
            double* totals = raster.pixel(x);
            while (item < source_.size()) {
                const Interval whole = source_.interval(item);
                if (whole.begin_ns >= pixel.end_ns) break;
                if (item % kBlock == 0 && whole.begin_ns >= pixel.begin_ns && skip_blocks(item, pixel.end_ns, totals))
                    continue;
                source_.add(item, {std::max(whole.begin_ns, pixel.begin_ns), std::min(whole.end_ns, pixel.end_ns)},
                            totals);
                if (whole.end_ns > pixel.end_ns) break;
                ++item;
            }
        }
    }

private:
    static constexpr std::size_t kBlock = 32;

    bool skip_blocks(std::size_t& item, Ns until_ns, double* totals) const {
        const std::size_t from = item / kBlock;
        if (from + 1 >= block_begins_ns_.size() || block_begins_ns_[from + 1] > until_ns) return false;
        const auto beyond = std::upper_bound(block_begins_ns_.begin() + static_cast<std::ptrdiff_t>(from) + 1,
                                             block_begins_ns_.end(), until_ns);
        const auto to = static_cast<std::size_t>(beyond - block_begins_ns_.begin()) - 1;
        for (std::size_t c = 0; c < categories_; ++c)
            totals[c] += checkpoints_[to * categories_ + c] - checkpoints_[from * categories_ + c];
        item = to * kBlock;
        return true;
    }

    Source source_;
    std::size_t categories_;
    BigVector<double> checkpoints_;
    BigVector<Ns> block_begins_ns_;
};

}  // namespace taskscope
