// What to record, beyond the default of everything.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace taskscope::launch {

struct KernelFilter {
    std::vector<std::string> only;  // shell patterns; none keeps all
    std::vector<std::string> skip;

    bool used() const { return !only.empty() || !skip.empty(); }
    // A pattern may leave out the place in brackets after a function's name.
    bool keeps(const std::string& name) const;
};

struct RecordingSettings {
    bool paused = false;
    bool statistics_only = false;
    bool blas = true;
    bool cuda = true;
    bool sampling = false;
    bool stacks = false;
    bool every_call = false;               // nothing is folded
    std::optional<std::size_t> max_bytes;  // of each process's file
    KernelFilter filter;
    std::vector<std::string> tools;
    std::string counters;
    std::string label;
    bool probe = false;  // measure the machine first

    // Adds what tells the recorder. Throws InputError for a tool that does not load.
    void apply_to(std::vector<std::string>& environment) const;
};

}  // namespace taskscope::launch
