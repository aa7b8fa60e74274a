#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

// A file counts its times either from the epoch or from a recent start. Where it has both kinds, the records of the
// wrong kind are set aside: zeros among dates, or else the fewer.
void set_aside_stray_times(Draft& draft);

}  // namespace taskscope::import
