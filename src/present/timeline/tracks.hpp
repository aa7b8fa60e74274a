// Quantities on the time axis: submitted, ready and queued tasks, busy workers by kernel, and the program's counters.
#pragma once

#include "present/timeline/classes.hpp"
#include "present/timeline/raster.hpp"

namespace taskscope {

// A step function, as its mean over any pixels.
class Level {
public:
    // In order of time.
    void step_to(Ns time_ns, double value);
    std::vector<double> means(const Pixels& pixels) const;

    // How many of some intervals hold each moment, given their begins and ends in any order.
    static Level of_intervals(BigVector<Ns> begins_ns, BigVector<Ns> ends_ns);

private:
    static constexpr std::size_t kBlock = 16;

    double integral_until(Ns time_ns) const;

    BigVector<Ns> times_ns_;
    BigVector<double> values_;
    BigVector<double> block_integrals_;
    BigVector<Ns> block_times_ns_;
    double integral_ = 0;
};

struct Track {
    struct Series {
        std::string name;
        std::optional<Category> category;
        Level level;
        std::string_view colour;  // if it has one, and no category
    };

    std::string name;
    bool stacked = false;
    std::vector<Series> series;
};

inline constexpr std::size_t kMaxCounterTracks = 8;

// Times are shifted by `offset_ns`, onto the axis that all processes share.
std::vector<Track> tracks_of(const ProcessAnalysis& analysis, const TaskClasses& classes, const Legend& legend,
                             Ns offset_ns);

}  // namespace taskscope
