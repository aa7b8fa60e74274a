// A long run of one process, which can be read in pieces. They meet where a phase has just ended and no task is in
// flight, so each can be analysed by itself.
#pragma once

#include <functional>

#include "trace/model/process.hpp"

namespace taskscope {

struct Pieces {
    std::vector<Ns> edges_ns;       // from 0 to the end: one more than there are pieces
    bool has_edges_across = false;  // tasks may depend on those of an earlier piece
    // The pieces [first, last) as one process, whose time starts with them. With none, only its description.
    std::function<Process(std::size_t first, std::size_t last)> read;
    // Fills in the tasks and the calls of `Process::earlier`.
    std::function<void(std::size_t first, Process& process)> count_earlier;

    std::size_t size() const { return edges_ns.size() - 1; }
};

}  // namespace taskscope
