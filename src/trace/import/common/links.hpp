#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

// Adds what joins the assembled processes: messages, and edges from one to another.
// `order` lists the draft's processes as the trace has them.
void link_processes(Draft& draft, std::span<const std::uint32_t> order, Ns origin_ns, Trace& trace);

}  // namespace taskscope::import
