// Puts the intervals of a lane into the shape that a thread can have.
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

// By begin, and of those that begin together the longest first.
template <typename Row>
void sort_outermost_first(Pile<Row>& rows) {
    sort_by(rows, [](const Row& row) { return row.interval.begin_ns; });
    for (Row* first = rows.begin(); first != rows.end();) {
        Row* last = first + 1;
        while (last != rows.end() && last->interval.begin_ns == first->interval.begin_ns) ++last;
        std::span<Row> together(first, last);
        sort_by(together, [](const Row& row) { return -row.interval.end_ns; });
        first = last;
    }
}

// Gives out the lowest numbers that keep intervals apart. They must come by begin.
class RowPacker {
public:
    std::size_t row_for(const Interval& interval);

private:
    std::vector<std::pair<Ns, std::size_t>> busy_;  // a heap, by when each row is free again
    std::vector<std::size_t> free_;                 // a heap
};

// Afterwards regions nest, with their depth as their `note`; runs follow each other; and states lie between runs.
// What overlaps in part keeps its length, and moves to a further lane. `origin_ns` is for the places of anomalies.
void lay_out_lanes(Draft& draft, ProcessDraft& process, Ns origin_ns);

}  // namespace taskscope::import
