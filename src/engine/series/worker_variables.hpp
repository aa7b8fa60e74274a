// How each runtime is told its workers.
#pragma once

#include "engine/series/run_figures.hpp"

namespace taskscope {

bool sets_workers(std::string_view variable);
// Those for the runtimes of that run; or for any program, without one.
std::vector<std::string> worker_variables_for(const RunFigures* run);
// It has no variable, and takes a worker for each core that it may run on.
bool counts_its_cores(const RunFigures& run);

}  // namespace taskscope
