// What the recorder does when it is loaded, and when the host forks, ends a thread or exits.
#pragma once

namespace taskscope::recorder {

void watch_forks();
void watch_exits();
void watch_this_thread();

}  // namespace taskscope::recorder
