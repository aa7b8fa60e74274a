#include "present/timeline/list_lane.hpp"

#include <numeric>

namespace taskscope {
namespace {

class ListLane final : public Lane {
public:
    ListLane(Kind of_kind, std::string called, std::string in_group, ListSource source, std::size_t categories)
        : Lane(of_kind, std::move(called), std::move(in_group)), totals_(std::move(source), categories) {}

    std::optional<std::vector<Span>> spans(const Interval& range, std::size_t limit) const override {
        const BigVector<ListSource::Item>& items = totals_.source().items;
        const std::size_t first = totals_.first_after(range.begin_ns);
        if (totals_.first_after(range.end_ns) - first > limit) return std::nullopt;
        std::vector<Span> result;
        for (std::size_t i = first; i < items.size() && items[i].interval.begin_ns < range.end_ns; ++i) {
            result.push_back(Span::of(items[i].interval, items[i].category, items[i].weight, items[i].label));
            result.back().task = items[i].task;
        }
        return result;
    }

    Raster shares(const Pixels& pixels, Mode /*mode*/) const override {
        Raster raster(pixels.count, kCategories);
        totals_.add_to(raster, pixels);
        for (std::size_t x = 0; x < pixels.count; ++x) {
            double* values = raster.pixel(x);
            // Submissions take no time: a pixel with any shows which kernels they were.
            const double whole = kind == Kind::Submission ? std::accumulate(values, values + kCategories, 0.0)
                                                          : static_cast<double>(pixels.at(x).duration_ns());
            const double scale = ratio(1, whole);
            for (std::size_t c = 0; c < kCategories; ++c) values[c] *= scale;
        }
        return raster;
    }

    std::uint32_t task_near(Ns time_ns, Ns reach_ns) const override {
        const std::size_t i = totals_.first_after(time_ns - reach_ns);
        const BigVector<ListSource::Item>& items = totals_.source().items;
        return i < items.size() && items[i].interval.begin_ns <= time_ns + reach_ns ? items[i].task : 0;
    }

private:
    RunningTotals<ListSource> totals_;
};

}  // namespace

std::unique_ptr<Lane> list_lane(Lane::Kind kind, std::string name, std::string group, ListSource source,
                                std::size_t categories) {
    return std::make_unique<ListLane>(kind, std::move(name), std::move(group), std::move(source), categories);
}

}  // namespace taskscope
