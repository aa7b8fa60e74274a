// The runs that a sweep consists of, and the names of their traces.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace taskscope::repeat {

struct Varied {
    std::string name;
    std::vector<std::string> values;
};

// "NB=128,256". Throws UsageError.
Varied parse_varied(const std::string& text);

struct Configuration {
    std::vector<std::pair<std::string, std::string>> settings;
    std::optional<std::size_t> workers;

    std::string describe() const;                   // "NB=128 workers=2", without credentials
    std::string trace_name(std::size_t run) const;  // "NB=128,workers=2,run=1.taskscope"
};

struct SweepPlan {
    std::vector<std::string> command;  // with its placeholders
    std::vector<Varied> varied;
    std::vector<std::size_t> workers;  // empty: as the program chooses
    std::size_t repeats = 1;

    // Throws UsageError if there are too many, or a name is varied twice.
    std::vector<Configuration> configurations() const;
    bool has_placeholder(const std::string& name) const;
    // `recorder` takes the place of `{record}`, or else comes first.
    std::vector<std::string> command_for(const Configuration& configuration,
                                         const std::vector<std::string>& recorder) const;
    // Traces can stand beside one another only if this is the same.
    std::string identity() const;
};

}  // namespace taskscope::repeat
