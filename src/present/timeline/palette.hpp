// Colours. Tasks get strong ones; idle time gets pale ones and a thinner band, so the two never look alike.
#pragma once

#include <string>
#include <vector>

#include "engine/analysis/causes.hpp"

namespace taskscope {

inline constexpr std::string_view kNeutralColour = "#9aa3ad";

// Okabe and Ito's colours, then Paul Tol's; it repeats after that.
std::string_view safe_colour(std::size_t index);

// As many as PLASMA's own traces have; it repeats after that.
inline constexpr std::size_t kSequenceColours = 20;
std::string_view sequence_colour(std::size_t index);

// PLASMA's colour for a name such as "dgemm", "CORE_zpotrf" or "gemm (a.c:3)"; empty if it has none.
std::string_view plasma_colour(std::string_view name);

struct Colourable {
    std::string name;
    std::string stated;  // the colour that its trace gives it, or empty
};

// One for each: the stated colour if it shows in both themes and is unlike those before it; else a shade of PLASMA's;
// else one that looks unlike all the others.
std::vector<std::string> distinct_colours(const std::vector<Colourable>& things);

}  // namespace taskscope
