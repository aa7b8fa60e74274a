// Finds where one process's file can be cut into pieces.
#pragma once

#include "trace/model/pieces.hpp"

namespace taskscope::native {

// Pieces have about `piece_bytes` of records, or more where phases are longer. Nothing after `until_ns` is cut, or even
// looked at. There is a single piece if the file has losses, pauses, tags or messages. Throws InputError.
Pieces cut_into_pieces(const std::string& path, std::size_t piece_bytes, Ns until_ns = kNever);

}  // namespace taskscope::native
