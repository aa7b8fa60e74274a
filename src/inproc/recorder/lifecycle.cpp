#include "inproc/recorder/lifecycle.hpp"

#include <cstdlib>

#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/event_counters.hpp"
#include "inproc/recorder/monitors.hpp"
#include "inproc/recorder/observer.hpp"
#include "inproc/recorder/own_drainer.hpp"
#include "inproc/recorder/papi.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/recorder/thread_usage.hpp"
#include "inproc/wire/system_calls.hpp"

namespace taskscope::recorder {
namespace {

bool g_watching_exits;

void on_thread_exit() {
    notice_unannounced_fork();
    if (t_log.next_task == 0) return;
    record_thread_usage(wire::thread_id());
    append<wire::RecordType::ThreadEnd>(0);
    const Entry entry;
    const HostStateGuard host;
    seal_thread_log();
    if (std::exchange(t_log.watched, false)) note_recording_thread_ended();
}

ThreadExitHook g_exit_hook(on_thread_exit);

// An atexit handler runs before the destructors of libraries, while their thread pools are still alive.
void on_process_exit() {
    notice_unannounced_fork();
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
    reset_modes_after_fork();
    reset_monitors_after_fork();
    disable_events_after_fork();
    observer::reset_after_fork();
}

// glibc gives a constructor the arguments of main.
__attribute__((constructor)) void on_load(int count, char** arguments) {
    if (is_recording()) note_arguments(count, arguments);
    // Later, loading it would erase a message that dlerror holds for the program, or wait for a constructor.
    if (in_mode(mode::kCounters)) open_papi();
}

__attribute__((destructor)) void on_unload() {
    notice_unannounced_fork();
    const HostStateGuard host;
    note_process_exit();
}

}  // namespace

// Before the settings are read, the page is still as it began.
void start_over_in_child() {
    static std::atomic<pid_t> started_over;
    if (in_mode(mode::kUnread) || started_over.exchange(getpid()) == getpid()) return;
    after_fork_in_child();
}

void watch_forks() { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

void watch_exits() {
    if (g_watching_exits) return;
    g_watching_exits = true;
    static_cast<void>(std::atexit(on_process_exit));
}

void watch_this_thread() {
    if (std::exchange(t_log.watched, true)) return;
    g_exit_hook.watch_this_thread();
    note_recording_thread();
}

void ThreadExitHook::watch_this_thread() {
    if (Stage none = Stage::NoKey; stage_.compare_exchange_strong(none, Stage::Creating)) {
        const auto run = [](void* hook) { static_cast<ThreadExitHook*>(hook)->on_exit_(); };
        stage_ = pthread_key_create(&key_, run) == 0 ? Stage::Ready : Stage::Failed;
    }
    while (stage_ == Stage::Creating) sched_yield();
    if (stage_ == Stage::Ready) pthread_setspecific(key_, this);
}

}  // namespace taskscope::recorder
