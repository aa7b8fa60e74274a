// Learns from several runs how a program scales.
#pragma once

#include "engine/predict/scaling_fit.hpp"
#include "engine/series/run_figures.hpp"

namespace taskscope {

// A sweep labels its traces with this, and with the variables that nothing else in a trace tells.
inline constexpr std::string_view kSweepLabel = "sweep";

// The runs of one input, by the workers of each process.
using ScalingSeries = std::map<std::size_t, Repeats>;

std::vector<ScalingSeries> series_of(std::vector<RunFigures> runs);
// Of the input with the fastest setting, the median run on the most workers.
const RunFigures& representative_of(const std::vector<ScalingSeries>& all);

// Fits the series that is most like the subject. `open_trace` opens one of its runs again.
Available<ScalingFit> fit_scaling(const OpenTrace& open, const RunFigures& subject,
                                  const std::vector<ScalingSeries>& all,
                                  const std::function<Trace(const std::string&)>& open_trace);

}  // namespace taskscope
