// What the rules about GPUs share.
#pragma once

#include "engine/findings/rule.hpp"

namespace taskscope {

// How long the devices were idle, on average, within intervals that do not overlap.
Ns idle_within_ns(const Observations& seen, std::span<const Interval> intervals);

// The call in which the thread made that wait, or null.
const DeviceCall* call_of(const Process& process, const FullWait& wait);

std::optional<Flaw> find_exposed_device_copies(const Observations& seen);

}  // namespace taskscope
