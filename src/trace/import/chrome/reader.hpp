// The Trace Event Format of Chrome and Perfetto, in JSON.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::chrome {

// With `strictly`, other JSON is not mistaken for a trace; but neither is a trace whose events come late.
bool recognises(std::string_view head, bool strictly);

// PyTorch writes a file for each rank.
bool is_of_a_rank(std::string_view head);

// Throws InputError.
void read(InputFile& file, Draft& draft);

}  // namespace taskscope::import::chrome
