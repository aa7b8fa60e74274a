// OTF2 archives, as Score-P, EZTrace and taskscope write them.
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import::otf2 {

// The anchor file: the small one, beside the definitions and the directory of events.
inline bool recognises(std::string_view head) {
    return head.size() > 2 && head.substr(2).starts_with(std::string_view("OTF2\0", 5));
}

// Throws InputError.
void read(const std::string& anchor_path, Draft& draft);

}  // namespace taskscope::import::otf2
