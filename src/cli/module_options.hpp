// --module, for the commands that take it.
#pragma once

#include "cli/command.hpp"
#include "present/modules/report.hpp"
#include "trace/model/process.hpp"

namespace taskscope::cli {

class ModuleOptions {
public:
    void declare(Options& options);
    bool any() const { return !choices_.empty(); }

    // Runs them in turn; each sees the names that those before it gave. Throws InputError.
    std::vector<modules::Report> run(Trace& trace) const;

private:
    std::vector<std::string> choices_;
};

}  // namespace taskscope::cli
