// What can be changed about a run without a rebuild.
#pragma once

#include "engine/series/run_figures.hpp"

namespace taskscope {

// Variables and their values.
using Setting = std::map<std::string, std::string>;

struct Knob {
    std::string name;
    std::vector<Setting> choices;  // they exclude one another
};

// Those that apply to the run and would change it, first the ones that its findings point to.
std::vector<Knob> knobs_for(const RunFigures& run);

}  // namespace taskscope
