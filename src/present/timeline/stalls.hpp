// The time that a thread seemed to be at work, and was off its core.
#pragma once

#include "present/timeline/lane.hpp"

namespace taskscope {

struct StallKind {
    std::string_view name;
    std::string_view colour;
    std::string_view meaning;
};

inline constexpr std::array kStalls{
    StallKind{"preempted", "#e5202e", "able to run, but another thread had its core"},
    StallKind{"blocked", "#59616d", "asleep, or waiting for input, output or a lock that is not traced"}};

// A lane for each of those; none if the thread was not sampled, or never stalled.
std::vector<std::unique_ptr<Lane>> stalls_of(const Process& process, const Thread& thread);

}  // namespace taskscope
