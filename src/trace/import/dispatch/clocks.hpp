#pragma once

#include "trace/model/process.hpp"

namespace taskscope::import {

// Puts ranks with clocks of their own on one clock, and matches sends with receives.
void align_and_match(Trace& trace, bool may_be_skewed);

}  // namespace taskscope::import
