// The questions that the viewer puts to `predict`, whether a server answers them or a report holds the answers.
#pragma once

#include "engine/query/forecast.hpp"
#include "engine/query/summary.hpp"

namespace taskscope {

struct WhatIfs {
    std::string unavailable;           // why none can be answered, to follow "because"; or empty
    bool small = false;                // a replay is quick, so a grid of them can be afforded
    bool workers_vary = false;         // otherwise `workers` has only the observed count
    std::size_t observed_workers = 1;  // of each process
    std::vector<std::size_t> workers;  // ascending
    std::vector<std::string> kernels;  // largest first
};

WhatIfs what_ifs_of(const Summary& summary);

}  // namespace taskscope
