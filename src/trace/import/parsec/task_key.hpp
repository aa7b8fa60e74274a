#pragma once

#include "base/hash.hpp"
#include "trace/import/common/text_map.hpp"

namespace taskscope::import::parsec {

// What joins a profile to a graph: both know a task by its taskpool, the name of its class, and a number.
inline std::uint64_t task_key(std::uint32_t taskpool, std::string_view task_class, std::uint64_t id) {
    // A profile puts the taskpool's name before the class.
    const std::size_t scope = task_class.rfind("::");
    if (scope != std::string_view::npos) task_class.remove_prefix(scope + 2);
    return MixedHash()(MixedHash()(TextHash()(task_class) + taskpool) + id);
}

}  // namespace taskscope::import::parsec
