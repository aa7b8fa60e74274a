// Takes the time that some samples stand for out of the strands, for a what-if.
#pragma once

#include <functional>

#include "engine/analysis/weights.hpp"
#include "trace/model/process.hpp"

namespace taskscope {

// Removes that fraction of it; a negative one adds time.
void remove_sampled_time(const Process& process, const std::function<bool(const Sample&)>& chosen, double fraction,
                         Weights& work_ns);
// Those of this name, inlined or not.
void speed_up_function(const Process& process, const std::string& name, double factor, Weights& work_ns);

}  // namespace taskscope
