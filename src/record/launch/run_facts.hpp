// What a trace says about the run as a whole, so that it can be placed among others.
#pragma once

#include <string>
#include <vector>

#include "record/launch/recording_settings.hpp"

namespace taskscope::launch {

using Properties = std::vector<std::pair<std::string, std::string>>;

// Its date, label and commit, and the machine's cache and probe. Only the leader of a job asks git.
Properties facts_of_run(const std::string& program, const RecordingSettings& settings, bool leads);

}  // namespace taskscope::launch
