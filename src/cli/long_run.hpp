// Decides whether a trace is read in pieces.
#pragma once

#include "engine/query/selection.hpp"
#include "trace/model/pieces.hpp"

namespace taskscope::cli {

struct LongRun {
    Trace trace;  // with the one process, as it is listed
    Pieces pieces;
    Selection selection;  // within that trace
};

// Nothing unless the selection is one process of ours, which is large and can be cut. Throws InputError.
std::optional<LongRun> long_run_in(const std::string& path, const Selection& selection);

}  // namespace taskscope::cli
