// The options that say what `run` records.
#pragma once

#include "cli/command.hpp"
#include "record/launch/recording_settings.hpp"

namespace taskscope::cli {

class RecordingOptions {
public:
    void declare(Options& options);
    launch::RecordingSettings parsed() const;  // throws UsageError

private:
    launch::RecordingSettings settings_;
    bool no_blas_ = false;
    bool no_cuda_ = false;
    bool no_sampling_ = false;
    std::optional<std::string> max_size_;
    std::optional<std::string> label_;
    std::vector<std::string> only_;
    std::vector<std::string> skip_;
    std::vector<std::string> counters_;
};

}  // namespace taskscope::cli
