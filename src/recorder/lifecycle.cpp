#include "recorder/lifecycle.hpp"

#include <cstdlib>

#include "recorder/definitions.hpp"
#include "recorder/thread_log.hpp"
#include "recorder/thread_usage.hpp"

namespace taskscope::recorder {
namespace {

pthread_key_t g_thread_key;
bool g_has_thread_key;
bool g_watching_exits;

void on_thread_exit(void* /*unused*/) {
    if (t_log.next_task == 0) return;
    record_thread_usage(gettid());
    append<wire::RecordType::ThreadEnd>(0);
    const Entry entry;
    seal_thread_log();
}

// An atexit handler runs before the destructors of libraries, while their thread pools are still alive.
void on_process_exit() {
    if (t_log.next_task == 0 || t_log.busy) return;
    record_usage_of_all_threads();
    const Entry entry;
    const HostStateGuard host;
    publish_pending_definitions();
}

// Holding the lock across fork gives the child whole tables. A signal handler that forks may already hold it.
void before_fork() {
    if (!t_log.busy) g_definitions_lock.lock();
}

void after_fork_in_parent() {
    if (!t_log.busy) g_definitions_lock.unlock();
}

void after_fork_in_child() {
    const HostStateGuard host;
    g_definitions_lock.unlock();
    reset_thread_log_after_fork();
    republish_definitions_after_fork();
    disconnect_after_fork();
}

__attribute__((constructor)) void on_load() { launcher_present(); }
__attribute__((destructor)) void on_unload() { note_process_exit(); }

}  // namespace

void watch_forks() { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

void watch_exits() {
    if (g_watching_exits) return;
    g_watching_exits = true;
    g_has_thread_key = pthread_key_create(&g_thread_key, on_thread_exit) == 0;
    static_cast<void>(std::atexit(on_process_exit));
}

void watch_this_thread() {
    if (g_has_thread_key) pthread_setspecific(g_thread_key, &t_log);
}

}  // namespace taskscope::recorder
