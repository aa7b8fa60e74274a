#pragma once

namespace taskscope::recorder {

// Whether a loaded module links to us and refers to a function of <taskscope/live.h>.
bool program_imports_live_figures();

}  // namespace taskscope::recorder
