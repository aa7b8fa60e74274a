// For the commands that compare many runs.
#pragma once

#include "cli/common.hpp"
#include "engine/series/history.hpp"

namespace taskscope::cli {

// The traces of ours that lie directly in it, by name. None if it is a trace itself, or no directory.
std::vector<std::string> traces_in(const std::string& directory);

// A trace that is too old to know its date gets that of its files. Throws InputError.
RunFigures read_figures(const std::string& path, const Selection& selection = {}, Depth depth = Depth::Figures);

struct UsableRuns {
    std::vector<RunFigures> runs;
    std::vector<std::string> warnings;  // one for each that is unreadable or incomplete
};

// Throws InputError if none can be used.
UsableRuns read_runs(const std::vector<std::string>& traces, const Selection& selection);

// To standard error, as one line.
void tell(const std::string& message);

}  // namespace taskscope::cli
