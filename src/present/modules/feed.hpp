// Runs a module over a trace.
#pragma once

#include "present/modules/catalog.hpp"
#include "present/modules/report.hpp"
#include "trace/model/process.hpp"

namespace taskscope::modules {

inline constexpr std::size_t kMaxNewNames = 100'000;
inline constexpr std::size_t kMaxReportEntries = 100'000;

// Feeds it every event, then gives the trace the names and colours that it asked for. Throws InputError.
Report run_module(const Module& module, Trace& trace);

}  // namespace taskscope::modules
