// What `view` and `report` take: one trace, or two to compare.
#pragma once

#include "cli/common.hpp"
#include "cli/module_options.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::cli {

class ViewOptions {
public:
    void declare(Options& options) {
        declare_trace(options, first_);
        options.optional("OTHER", "", second_, "A second trace, to show beside the first");
        selection_.declare(options);
        modules_.declare(options);
    }

    std::vector<std::unique_ptr<TraceView>> open(const std::function<void(Trace&)>& prepare = {}) const {
        const Selection selection = selection_.parsed();
        std::vector<std::unique_ptr<TraceView>> runs;
        const auto add = [&](const std::optional<std::string>& path) {
            Trace trace = open_trace(path, selection);
            if (prepare) prepare(trace);
            modules_.run(trace);
            runs.push_back(std::make_unique<TraceView>(std::move(trace), selection.description()));
        };
        add(first_);
        if (second_) add(second_);
        return runs;
    }

private:
    std::optional<std::string> first_;
    std::optional<std::string> second_;
    SelectionOptions selection_;
    ModuleOptions modules_;
};

}  // namespace taskscope::cli
