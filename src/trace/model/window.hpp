// Restricts a process to part of its time, so that every analysis works on that part unchanged.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// Sorted, with overlapping and touching intervals joined.
std::vector<Interval> united(std::vector<Interval> intervals);

// Cuts out all time outside `kept`, which must be united, and closes up the rest so that it starts at 0.
// What ran outside keeps its place in the graph, with no weight.
void cut_to_window(Process& process, const std::vector<Interval>& kept);
// For a stretch that other processes are cut to as well, so that their times still compare.
void cut_to_shared_window(Process& process, const Interval& kept);
// Also cuts the messages. Each of several processes has one interval: its part of a shared window.
void cut_to_windows(Trace& trace, const std::vector<std::vector<Interval>>& kept);

// Multiplies all its times, to make up for a clock that ran slow or fast.
void stretch_time(Process& process, double factor);

}  // namespace taskscope
