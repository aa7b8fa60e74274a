#pragma once

namespace taskscope::recorder {

// A runtime has workers of its own, so <taskscope/threads.h> records no more.
void stop_following_threads();

}  // namespace taskscope::recorder
