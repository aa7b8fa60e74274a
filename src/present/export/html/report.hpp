// The viewer and its data in one file.
#pragma once

#include <set>

#include "present/views/surroundings.hpp"

namespace taskscope {

inline constexpr std::size_t kDefaultReportTasks = 20'000;

struct Report {
    std::string html;
    std::vector<std::string> left_out;   // in words, for each run that was too large
    std::set<std::string> source_files;  // that it quotes
};

// One run, or two to compare. A run with more than `task_limit` tasks keeps its overview, and of its tasks only the
// evidence, the longest on the critical path and the worst outliers.
Report make_report(Runs runs, const views::Surroundings& surroundings, std::size_t task_limit);

}  // namespace taskscope
