// How each finding is shown on the timeline.
#pragma once

#include <string_view>

namespace taskscope {

struct EvidenceStyle {
    std::string_view id;
    std::string_view marks;  // what its tasks or intervals are, for the legend
    bool in_a_row = false;   // they are small and follow one another, so they are best seen all together
    bool with_path = false;
};

// `id` is that of a rule in the registry.
const EvidenceStyle& evidence_style_of(std::string_view id);

}  // namespace taskscope
