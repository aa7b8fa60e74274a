// What `view` and `report` take: one trace, or two to compare.
#pragma once

#include "cli/common.hpp"
#include "query/timeline/view.hpp"

namespace taskscope::cli {

class ViewOptions {
public:
    void declare(Options& options) {
        declare_trace(options, first_);
        options.optional("OTHER", "", second_, "A second trace, to show beside the first");
        selection_.declare(options);
    }

    std::vector<std::unique_ptr<TraceView>> open() const {
        const Selection selection = selection_.parsed();
        std::vector<std::unique_ptr<TraceView>> runs;
        runs.push_back(std::make_unique<TraceView>(open_trace(first_, selection), selection.description()));
        if (second_)
            runs.push_back(std::make_unique<TraceView>(open_trace(second_, selection), selection.description()));
        return runs;
    }

private:
    std::optional<std::string> first_;
    std::optional<std::string> second_;
    SelectionOptions selection_;
};

}  // namespace taskscope::cli
