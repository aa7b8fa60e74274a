// Reads the stream of samples.
#pragma once

#include "trace/import/native/frame_file.hpp"
#include "trace/model/samples.hpp"

namespace taskscope::native {

inline constexpr const char* kDamagedSamples = "its samples are damaged";

// Those within `span`, which is on the system's clock; their times count from its begin. A damaged stream gives none,
// and the reason.
Samples read_samples(const FrameFile& file, const Interval& span);

}  // namespace taskscope::native
