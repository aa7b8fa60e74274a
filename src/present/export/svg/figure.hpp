// The timeline as a figure for a paper, with no browser.
#pragma once

#include "present/timeline/view.hpp"

namespace taskscope {

inline constexpr std::size_t kMaxFigureLanes = 256;

struct FigureOptions {
    Mode mode = Mode::Kernel;
    bool safe_colours = false;
};

// Lanes beyond the limit are left out, and the figure says so.
std::string timeline_svg(const TraceView& view, const FigureOptions& options);

}  // namespace taskscope
