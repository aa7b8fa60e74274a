// The Trace Event Format of Chrome and Perfetto, in JSON.
#pragma once

#include "trace/import/chrome/events.hpp"

namespace taskscope::import::chrome {

// With `strictly`, other JSON is not mistaken for a trace; but neither is a trace whose events come late.
bool recognises(std::string_view head, bool strictly);

// PyTorch writes a file for each rank.
bool is_of_a_rank(std::string_view head);

// Throws InputError.
void read(InputFile& file, Draft& draft);
// The same for events from another source.
void collect(const std::string& path, Draft& draft, int time_unit,
             const std::function<JobPlace(const EventSink&)>& produce);

}  // namespace taskscope::import::chrome
