// For the commands that write something to be handed on.
#pragma once

#include "cli/command.hpp"
#include "trace/model/privacy.hpp"

namespace taskscope::cli {

class PrivacyOption {
public:
    void declare(Options& options) {
        options.flag("--anonymous", anonymous_, "Leave out host names, arguments, settings and paths");
    }

    bool anonymous() const { return anonymous_; }

    // Returns the line to tell the user, or nothing.
    std::string apply(Trace& trace) const {
        if (anonymous_) anonymise(trace);
        const std::string facts = anonymous_ ? "" : identifying_facts(trace);
        return facts.empty() ? "" : fmt::format("It can show {}; --anonymous leaves them out.", facts);
    }

private:
    bool anonymous_ = false;
};

}  // namespace taskscope::cli
