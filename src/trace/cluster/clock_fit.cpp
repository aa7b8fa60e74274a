#include "trace/cluster/clock_fit.hpp"

namespace taskscope::cluster {
namespace {

using Order = ClockEvidence::Order;

constexpr std::size_t kOrdersBetweenPrunings = 128;
constexpr int kSearchSteps = 64;
constexpr std::size_t kMaxSettlingRounds = 200;
// Of turning each process's ticks into nanoseconds.
constexpr double kCalibrationErrorNs = 100;
constexpr double kInfinite = std::numeric_limits<double>::infinity();

void prune(std::vector<Order>& orders) {
    std::sort(orders.begin(), orders.end(), [](const Order& a, const Order& b) {
        return std::pair(a.before_ns, a.after_ns) < std::pair(b.before_ns, b.after_ns);
    });
    const auto lies_above = [](const Order& left, const Order& middle, const Order& right) {
        __extension__ using Wide = __int128;
        return Wide{middle.before_ns - left.before_ns} * (right.after_ns - left.after_ns) <=
               Wide{middle.after_ns - left.after_ns} * (right.before_ns - left.before_ns);
    };
    std::size_t kept = 0;
    for (const Order order : orders) {
        if (kept > 0 && orders[kept - 1].before_ns == order.before_ns) continue;
        while (kept >= 2 && lies_above(orders[kept - 2], orders[kept - 1], order)) --kept;
        orders[kept++] = order;
    }
    orders.resize(kept);
}

// What is added to the time since a domain's start, to give the time since the first domain's.
struct Line {
    double offset = 0;
    double slope = 0;
    double uncertainty = kInfinite;

    double operator()(double since_start) const { return since_start + offset + slope * since_start; }
};

template <typename Concave>
double peak_of(Concave height, double low, double high) {
    for (int step = 0; step < kSearchSteps; ++step) {
        const double third = (high - low) / 3;
        height(low + third) < height(high - third) ? low += third : high -= third;
    }
    return (low + high) / 2;
}

// Points that a line must pass above, and points that it must pass below.
struct Corridor {
    using Points = std::vector<std::pair<double, double>>;

    Points floor;
    Points ceiling;

    double lowest(double slope) const {
        double offset = -kInfinite;
        for (const auto& [x, y] : floor) offset = std::max(offset, y - slope * x);
        return offset;
    }
    double highest(double slope) const {
        double offset = kInfinite;
        for (const auto& [x, y] : ceiling) offset = std::min(offset, y - slope * x);
        return offset;
    }
    double width(double slope) const { return highest(slope) - lowest(slope); }

    double last_open_slope(double open, double towards) const {
        for (int step = 0; step < kSearchSteps; ++step) {
            const double middle = (open + towards) / 2;
            (width(middle) >= 0 ? open : towards) = middle;
        }
        return towards;
    }

    // Durations are left as they were measured unless the evidence demands a drift.
    Line fit(double length, double neighbours_slope, std::optional<double> likely_offset) const {
        const double flattest = neighbours_slope - kMaxDrift;
        const double steepest = neighbours_slope + kMaxDrift;
        const double widest = peak_of([&](double slope) { return width(slope); }, flattest, steepest);
        const auto middle_line = [&](double slope) {
            return Line{(lowest(slope) + highest(slope)) / 2, slope, std::abs(width(slope))};
        };
        if (width(widest) < 0) return middle_line(widest);
        const double least = last_open_slope(widest, flattest);
        const double most = last_open_slope(widest, steepest);
        Line line = middle_line(least <= 0 && 0 <= most ? 0 : (least + most) / 2);
        if (likely_offset) {
            // The least change that the evidence allows. Clocks that were meant to agree are no further off than that.
            line.offset = std::max(lowest(line.slope), std::min(*likely_offset, highest(line.slope)));
            line.uncertainty = std::abs(line.offset - *likely_offset) + std::abs(line.slope) * length;
            return line;
        }
        line.uncertainty = 0;
        for (const double x : {0.0, length}) {
            const double chosen = line.offset + line.slope * x;
            const auto above = [&](double other) { return highest(other) + other * x - chosen; };
            const auto below = [&](double other) { return chosen - lowest(other) - other * x; };
            line.uncertainty =
                std::max({line.uncertainty, above(peak_of(above, least, most)), below(peak_of(below, least, most))});
        }
        return line;
    }
};

class Fitter {
public:
    Fitter(const std::vector<Interval>& lives, const ClockEvidence& evidence, ClockPrior prior)
        : lives_(lives), evidence_(evidence), prior_(prior), lines_(lives.size()) {
        for (std::size_t i = 0; i < lines_.size(); ++i) lines_[i].offset = likely_offset(i).value_or(0);
    }

    // Each domain is fitted to the neighbour that leaves it the least uncertain.
    std::vector<Line> fit() {
        lines_.front().uncertainty = 0;
        std::vector<bool> placed(lines_.size());
        for (std::size_t known = 0; known < lines_.size();) {
            placed[known] = true;
            const auto& orders = evidence_.orders;
            for (auto entry = orders.lower_bound({known, 0}); entry != orders.end() && entry->first.first == known;
                 ++entry) {
                if (!placed[entry->first.second]) try_fit(known, entry->first.second);
            }
            known = lines_.size();
            for (std::size_t i = 0; i < lines_.size(); ++i) {
                if (!placed[i] &&
                    lines_[i].uncertainty < (known < lines_.size() ? lines_[known].uncertainty : kInfinite))
                    known = i;
            }
        }
        settle();
        return lines_;
    }

private:
    double since_start(std::size_t domain, Ns time_ns) const {
        return static_cast<double>(time_ns - lives_[domain].begin_ns);
    }

    std::optional<double> likely_offset(std::size_t domain) const {
        return prior_ == ClockPrior::NearlyEqual ? std::optional(since_start(0, lives_[domain].begin_ns))
                                                 : std::nullopt;
    }

    void try_fit(std::size_t known, std::size_t other) {
        const auto back = evidence_.orders.find({other, known});
        if (back == evidence_.orders.end()) return;
        const auto point = [&](Ns known_ns, Ns other_ns) {
            const double x = since_start(other, other_ns);
            return std::pair(x, lines_[known](since_start(known, known_ns)) - x);
        };
        Corridor corridor;
        for (const Order& order : evidence_.orders.at({known, other}))
            corridor.floor.push_back(point(order.before_ns, order.after_ns));
        for (const Order& order : back->second) corridor.ceiling.push_back(point(order.after_ns, order.before_ns));
        Line line =
            corridor.fit(static_cast<double>(lives_[other].duration_ns()), lines_[known].slope, likely_offset(other));
        line.uncertainty += lines_[known].uncertainty + kCalibrationErrorNs;
        if (line.uncertainty < lines_[other].uncertainty) lines_[other] = line;
    }

    // Pairs that were not fitted to each other may still contradict the result; later clocks are then moved up.
    void settle() {
        std::vector<Line> moved = lines_;
        bool changed = true;
        for (std::size_t round = 0; changed && round < kMaxSettlingRounds; ++round) {
            changed = false;
            for (const auto& [domains, orders] : evidence_.orders) {
                const auto [first, second] = domains;
                for (const Order& order : orders) {
                    const double early = moved[first](since_start(first, order.before_ns)) -
                                         moved[second](since_start(second, order.after_ns));
                    if (early < 1) continue;
                    moved[second].offset += early;
                    changed = true;
                }
            }
        }
        if (changed) return;
        for (std::size_t i = 0; i < lines_.size(); ++i) {
            const double offset = moved[i].offset - moved.front().offset;
            lines_[i] = {offset, lines_[i].slope, lines_[i].uncertainty + std::abs(offset - lines_[i].offset)};
        }
    }

    const std::vector<Interval>& lives_;
    const ClockEvidence& evidence_;
    ClockPrior prior_;
    std::vector<Line> lines_;
};

}  // namespace

void ClockEvidence::add(std::size_t first_domain, std::size_t second_domain, const Order& order) {
    if (first_domain == second_domain || order.after_ns == kNever) return;
    std::vector<Order>& known = orders[{first_domain, second_domain}];
    if (known.size() == known.capacity() && known.size() >= kOrdersBetweenPrunings) {
        prune(known);
        known.reserve(2 * known.size());
    }
    known.push_back(order);
}

void ClockEvidence::merge(const ClockEvidence& other) {
    for (const auto& [domains, theirs] : other.orders) {
        for (const Order& order : theirs) add(domains.first, domains.second, order);
    }
}

std::vector<ClockFit> fit_clocks(const std::vector<Interval>& lives, ClockEvidence evidence, ClockPrior prior) {
    for (auto& entry : evidence.orders) prune(entry.second);
    std::vector<ClockFit> fits;
    for (const Line& line : Fitter(lives, evidence, prior).fit()) {
        ClockFit fit{{}, lives.front().begin_ns - lives[fits.size()].begin_ns + std::llround(line.offset), line.slope};
        if (line.uncertainty < kInfinite) fit.uncertainty_ns = std::llround(std::ceil(line.uncertainty));
        fits.push_back(fit);
    }
    return fits;
}

}  // namespace taskscope::cluster
