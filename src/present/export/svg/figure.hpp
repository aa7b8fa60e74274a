// The timeline as a figure for a paper, with no browser.
#pragma once

#include "present/timeline/view.hpp"

namespace taskscope {

struct FigureOptions {
    Mode mode = Mode::Kernel;
    bool safe_colours = false;
};

std::string timeline_svg(const TraceView& view, const FigureOptions& options);

}  // namespace taskscope
