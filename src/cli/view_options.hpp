// What `view` and `report` take: one trace, two to compare, or a directory of them.
#pragma once

#include "cli/common.hpp"
#include "cli/module_options.hpp"
#include "present/timeline/outline.hpp"
#include "present/views/surroundings.hpp"

namespace taskscope::cli {

class ViewOptions {
public:
    void declare(Options& options);

    // Nothing unless all of one long run is asked for.
    std::optional<Outline> outline() const;
    // A window is in the outline's time.
    std::vector<std::unique_ptr<TraceView>> open(const std::function<void(Trace&)>& prepare = {},
                                                 const std::optional<Interval>& window = {}) const;
    // Settles which trace is meant, so that a window that is loaded later comes from the same. Of a directory of
    // traces, that is a sweep's typical run or else the latest; the others are returned.
    views::RunSeries pin_trace();

    std::vector<std::string> source_roots;

private:
    std::optional<std::string> first_;
    std::optional<std::string> second_;
    SelectionOptions selection_;
    ModuleOptions modules_;
};

}  // namespace taskscope::cli
