// Finds the kernels that take longer on more workers, and what they are likely to compete for.
#pragma once

#include "engine/series/sweep.hpp"

namespace taskscope {

std::optional<Inflation> find_inflation(const SweepPoint& base, const SweepPoint& point);

}  // namespace taskscope
