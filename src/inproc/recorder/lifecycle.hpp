// What the recorder does when it is loaded, and when the host forks, ends a thread or exits.
#pragma once

#include <pthread.h>
#include <atomic>

namespace taskscope::recorder {

void watch_forks();
void watch_exits();
void watch_this_thread();

// Calls a function when a thread that asked for it ends.
class ThreadExitHook {
public:
    explicit constexpr ThreadExitHook(void (*on_exit)()) : on_exit_(on_exit) {}

    void watch_this_thread();

private:
    enum class Stage { NoKey, Creating, Ready, Failed };

    void (*on_exit_)();
    std::atomic<Stage> stage_{Stage::NoKey};
    pthread_key_t key_{};
};

}  // namespace taskscope::recorder
