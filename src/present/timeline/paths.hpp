// The two chains that can be followed through a run: the one that bounds any schedule, and the one that held this one
// up.
#pragma once

#include "engine/query/summary.hpp"

namespace taskscope {

struct Path {
    std::string_view name;
    std::string_view meaning;
    Ns length_ns = 0;
    std::vector<ObservedPath::Stop> stops;  // those that are worth one, in order of time
    std::vector<ObservedPath::Stop> chain;  // of the critical path, every strand; the summary has the other's
};

inline constexpr std::size_t kPaths = 2;

// The critical path, whose length is the summary's span; then the observed one. Each is empty if it is not known.
std::array<Path, kPaths> paths_of(const OpenTrace& open, const Summary& summary);

}  // namespace taskscope
