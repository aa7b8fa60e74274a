#pragma once

#include "engine/analysis/lock_profile.hpp"
#include "present/text/page.hpp"

namespace taskscope {

// Unless `everything`, only those that were waited for or held during a hundredth of the run.
void write_locks(Page& page, const LockProfile& locks, Ns wall_ns, bool everything);

}  // namespace taskscope
