#include "present/export/svg/figure.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "present/timeline/palette.hpp"

namespace taskscope {
namespace {

constexpr double kLeft = 130;
constexpr std::size_t kPlotPixels = 850;
constexpr double kWidth = kLeft + kPlotPixels + 20;
constexpr double kTop = 30;
constexpr std::size_t kMaxSpansPerLane = 2000;
constexpr std::size_t kMostDetailedLanes = 256;  // more share their detail, so that the file stays in bounds
constexpr double kCharacterWidth = 6.4;

std::string clipped(const std::string& text, std::size_t bytes) {
    if (text.size() <= bytes) return text;
    while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0) == 0x80) --bytes;
    return text.substr(0, bytes) + "…";
}

class Figure {
public:
    Figure(const TraceView& view, const FigureOptions& options)
        : view_(view),
          options_(options),
          axis_{0, std::max<Ns>(view.trace.wall_ns(), 1)},
          lane_count_(view.lanes.size()),
          detail_(std::min(1.0, ratio(kMostDetailedLanes, lane_count_))),
          lane_height_(std::clamp(ratio(480, lane_count_), 4.0, 22.0)) {}

    std::string draw() {
        const Summary& summary = view_.summary;
        std::string title = fmt::format("{}: {} on {}", clipped(summary.main_process().command, 80),
                                        format_duration(axis_.end_ns), count_of(summary.workers, "worker"));
        if (!summary.selection.empty()) title += fmt::format(" ({})", summary.selection);
        text(kLeft, 16, title + (view_.trace.complete() ? "" : " (incomplete)"), "start");
        for (std::size_t i = 0; i < lane_count_; ++i) draw_lane(*view_.lanes[i], i);
        const double bottom = kTop + static_cast<double>(lane_count_) * lane_height_;
        draw_axis(bottom + 2);
        const double height = draw_legend(bottom + 40) + 14;
        return fmt::format(
            R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" font-family="sans-serif" font-size="11">)"
            "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{2}</svg>\n",
            kWidth, height, body_);
    }

private:
    struct Band {
        double top;
        double height;
    };

    void text(double x, double y, std::string_view words, std::string_view anchor) {
        body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                             xml_text(words));
    }

    void rectangle(double x, double y, double width, double height, std::string_view colour) {
        body_ += fmt::format("<rect x=\"{:.2f}\" y=\"{:.2f}\" width=\"{:.2f}\" height=\"{:.2f}\" fill=\"{}\"/>\n", x, y,
                             width, height, colour);
    }

    double x_of(Ns time_ns) const { return kLeft + kPlotPixels * std::clamp(ratio(time_ns, axis_.end_ns), 0.0, 1.0); }

    Swatch swatch_of(Category category, Mode mode) const {
        if (category >= kFirstClass) return view_.legend.of(mode)[category - kFirstClass];
        const std::string colour(colour_of(kCauses[category]));
        return {std::string(label_of(kCauses[category], view_.summary.main_process())), colour, colour};
    }

    std::string paint(Category category, Mode mode) {
        used_.emplace(category < kFirstClass, category < kFirstClass ? Mode::Kernel : mode, category);
        const Swatch swatch = swatch_of(category, mode);
        return options_.safe_colours ? swatch.safe_colour : swatch.colour;
    }

    static bool is_idle(const Lane& lane, Category category) {
        return lane.kind != Lane::Kind::Transfer && category < kFirstClass && category != category_of(Cause::Executing);
    }

    void draw_lane(const Lane& lane, std::size_t index) {
        const Band band{kTop + static_cast<double>(index) * lane_height_, lane_height_ * 0.88};
        if (index % static_cast<std::size_t>(std::ceil(11 / lane_height_)) == 0)
            text(kLeft - 6, band.top + band.height / 2 + 4,
                 clipped(lane.group.starts_with("GPU ") ? lane.group + " " + lane.name : lane.name, 19), "end");
        const Mode mode = lane.thread ? options_.mode : Mode::Kernel;
        const Interval range = view_.range_in(lane, axis_);
        if (const auto spans = lane.spans(range, static_cast<std::size_t>(kMaxSpansPerLane * detail_)))
            return draw_spans(lane, *spans, mode, band, -range.begin_ns);
        const std::size_t columns = std::max<std::size_t>(16, static_cast<std::size_t>(kPlotPixels * detail_));
        const double step = ratio(kPlotPixels, columns);
        const Raster raster = lane.shares({range, columns}, mode);
        for (std::size_t x = 0; x < columns; ++x) {
            double y = band.top + band.height;
            for (Category category = kCategories; category-- > 0;) {
                const double height = raster.pixel(x)[category] * band.height;
                if (height >= 0.05)
                    rectangle(kLeft + step * static_cast<double>(x), y -= height, step + 0.05, height,
                              paint(category, mode));
            }
        }
    }

    void draw_spans(const Lane& lane, const std::vector<Span>& spans, Mode mode, const Band& band, Ns offset_ns) {
        Interval previous;
        double filled = 0;
        for (const Span& span : spans) {
            const Category category = span.categories[static_cast<std::size_t>(mode)];
            const double x = x_of(span.interval.begin_ns + offset_ns);
            double width = x_of(span.interval.end_ns + offset_ns) - x;
            if (lane.kind == Lane::Kind::Submission) width = 0.6;
            if (span.interval != std::exchange(previous, span.interval)) filled = 0;
            const double height = is_idle(lane, category) ? band.height * 0.4 : band.height;
            if (width >= 0.02) {
                rectangle(x, band.top + (band.height - height) / 2 + filled * height,
                          span.label && width > 3 ? width - 0.5 : width, height * span.weight, paint(category, mode));
            }
            filled += span.weight;
        }
    }

    void draw_axis(double y) {
        rectangle(kLeft, y, kPlotPixels, 0.7, "#000");
        const double rough = static_cast<double>(axis_.end_ns) / 8;
        const double decade = std::pow(10.0, std::floor(std::log10(std::max(rough, 1.0))));
        const double multiple =
            rough > 5 * decade ? 10 : std::min(5.0, rough > 2 * decade ? 5 : std::ceil(rough / decade));
        for (Ns tick_ns = 0; tick_ns <= axis_.end_ns; tick_ns += std::max<Ns>(1, static_cast<Ns>(decade * multiple))) {
            rectangle(x_of(tick_ns), y, 0.7, 4, "#000");
            text(x_of(tick_ns), y + 16, format_duration(tick_ns), "middle");
        }
    }

    // Returns the baseline of its last row.
    double draw_legend(double y) {
        double x = kLeft;
        for (const auto& [is_cause, mode, category] : std::set(used_)) {
            const std::string name = clipped(swatch_of(category, mode).name, 48);
            const double width = 30 + kCharacterWidth * static_cast<double>(display_width(name));
            if (x + width > kWidth) {
                x = kLeft;
                y += 16;
            }
            const bool thin = is_cause && category != category_of(Cause::Executing);
            rectangle(x, y - (thin ? 6.5 : 9), 10, thin ? 5 : 10, paint(category, mode));
            text(x + 14, y, name, "start");
            x += width;
        }
        return y;
    }

    const TraceView& view_;
    FigureOptions options_;
    Interval axis_;
    std::size_t lane_count_;
    double detail_;
    double lane_height_;
    std::string body_;
    std::set<std::tuple<bool, Mode, Category>> used_;
};

}  // namespace

std::string timeline_svg(const TraceView& view, const FigureOptions& options) { return Figure(view, options).draw(); }

}  // namespace taskscope
