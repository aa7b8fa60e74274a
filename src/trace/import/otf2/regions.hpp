#pragma once

#include "trace/import/otf2/definitions.hpp"
#include "trace/import/otf2/thread_events.hpp"

namespace taskscope::import::otf2 {

enum class Producer : std::uint8_t { Other, Eztrace, Taskscope };

// By the role that the region is defined with, or else by its name.
Role role_of(const Definitions::Region& region, std::string_view name, Producer producer);

}  // namespace taskscope::import::otf2
