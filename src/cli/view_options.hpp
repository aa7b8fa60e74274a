// What `view` and `report` take: one trace, or two to compare.
#pragma once

#include "cli/common.hpp"
#include "cli/module_options.hpp"
#include "present/timeline/outline.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::cli {

class ViewOptions {
public:
    void declare(Options& options);

    // Nothing unless all of one long run is asked for.
    std::optional<Outline> outline() const;
    // A window is in the outline's time.
    std::vector<std::unique_ptr<TraceView>> open(const std::function<void(Trace&)>& prepare = {},
                                                 const std::optional<Interval>& window = {}) const;
    // Settles which trace is the newest, so that a window that is loaded later comes from the same.
    void pin_trace() { first_ = trace_path(first_); }

private:
    std::optional<std::string> first_;
    std::optional<std::string> second_;
    SelectionOptions selection_;
    ModuleOptions modules_;
};

}  // namespace taskscope::cli
