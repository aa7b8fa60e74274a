// Tells the trace what we had to stay out of.
#pragma once

namespace taskscope::binding {

// Both texts complete "calls to ... were not recorded, because ...".
void note_unseen(const char* path, const char* reason);
// Until this is called, libc may not be ready for the recorder, and the notes are kept.
void start_reporting_unseen();

}  // namespace taskscope::binding
