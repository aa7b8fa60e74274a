#pragma once

namespace taskscope::recorder {

// The rest of monitors.cpp is <taskscope/monitor.h>.
void reset_monitors_after_fork();

}  // namespace taskscope::recorder
