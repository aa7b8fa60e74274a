// Cuts a run into slices in which about equally many strands begin: few enough for a slice's events to fit in a core's
// own cache.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

class TimeSlices {
public:
    explicit TimeSlices(const Process& process);

    std::size_t size() const { return edges_ns_.size() - 1; }
    Interval operator[](std::size_t slice) const { return {edges_ns_[slice], edges_ns_[slice + 1]}; }

    // Finds the slices of times that mostly follow each other closely.
    class Finder {
    public:
        explicit Finder(const TimeSlices& slices) : slices_(slices) {}

        // The first or the last, for a time outside all.
        std::size_t operator()(Ns time_ns) {
            if (!slices_[slice_].contains(time_ns)) slice_ = slices_.search(time_ns);
            return slice_;
        }

    private:
        const TimeSlices& slices_;
        std::size_t slice_ = 0;
    };

private:
    std::size_t search(Ns time_ns) const;

    std::vector<Ns> edges_ns_;
};

}  // namespace taskscope
