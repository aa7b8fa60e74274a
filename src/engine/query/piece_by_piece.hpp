// Answers about a run that need not fit in memory, from one piece of it at a time. Both throw InputError.
#pragma once

#include "engine/query/selection.hpp"
#include "engine/query/summary.hpp"
#include "trace/model/pieces.hpp"

namespace taskscope {

// `trace` has the one process without its tables, and gets its length and its health.
Summary summarise_piece_by_piece(Trace& trace, const Pieces& pieces, const Selection& selection,
                                 const AnalysisOptions& options);

// The fewest pieces that hold all that is selected, as one process that is not yet cut to it.
Process read_selected_pieces(const Pieces& pieces, const Selection& selection);

}  // namespace taskscope
