#include "inproc/recorder/modes.hpp"

#include <sys/mman.h>
#include <taskscope/taskscope.h>

#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/event_counters.hpp"
#include "inproc/recorder/imports.hpp"
#include "inproc/recorder/live_workers.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/recorder/tools.hpp"
#include "inproc/wire/settings.hpp"

int taskscope_listening = 1;

namespace taskscope::recorder {

std::atomic<std::uint8_t> g_modes{mode::kUnread};
ThisProcess g_this_process;

namespace {

YieldingLock g_switch_lock;
bool g_recording;
bool g_began_off;
bool g_every_call;

// Tools and the filter keep a stack of regions, so they must see every one.
void update_listening() {
    const bool listening = (g_recording && !in_mode(mode::kOff)) || in_mode(mode::kTools | mode::kFilter);
    __atomic_store_n(&taskscope_listening, listening ? 1 : 0, __ATOMIC_RELAXED);
    g_this_process.known = 1;
    g_this_process.known_and_on = in_mode(mode::kOff) ? 0 : 1;
}

bool is_set(const char* variable) {
    const char* value = secure_getenv(variable);
    return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}

int set_status(int status) {
    const bool off = status == TASKSCOPE_PROFILING_OFF;
    static std::atomic<bool> said;
    if ((off || g_began_off) && !said.exchange(true)) define<wire::RecordType::Selective>(0);
    const Entry entry;
    if (entry.reentered()) return -EINTR;
    const HostStateGuard host;
    const LockGuard guard(g_switch_lock);
    const int previous = in_mode(mode::kOff) ? TASKSCOPE_PROFILING_OFF : TASKSCOPE_PROFILING_ON;
    if (previous == status) return previous;
    // Either way, the time of the switch lies inside the time when everything is recorded.
    if (off) write_switch(wire::Switch::Off);
    if (!off) restart_worker_figures();
    if (off) settle_worker_figures();
    g_modes.fetch_xor(mode::kOff);
    update_listening();
    if (!off) write_switch(wire::Switch::On);
    return previous;
}

}  // namespace

void read_modes(bool recording) {
    g_recording = recording;
    g_began_off = is_set(wire::kPausedVariable);
    g_every_call = is_set(wire::kEveryCallVariable);
    if (recording) madvise(&g_this_process, sizeof g_this_process, MADV_WIPEONFORK);
    std::uint8_t modes = g_began_off ? mode::kOff : 0;
    if (recording && is_set(wire::kFilterVariable)) modes |= mode::kFilter;
    if (recording && name_task_events(secure_getenv(wire::kCountersVariable))) modes |= mode::kCounters;
    if (name_tools(secure_getenv(wire::kToolsVariable))) modes |= mode::kTools;
    if (program_imports_live_figures()) modes |= mode::kLive;
    g_this_process.known = 1;
    g_modes.store(modes);
    update_listening();
}

void start_live_figures() {
    is_recording();
    if (!in_mode(mode::kLive)) g_modes.fetch_or(mode::kLive);
}

bool logs_every_call() { return g_every_call; }
bool began_off() { return g_began_off; }

void reset_modes_after_fork() {
    g_switch_lock.unlock();
    g_began_off = in_mode(mode::kOff);
    if (!in_mode(mode::kUnread)) update_listening();
}

}  // namespace taskscope::recorder

namespace recorder = taskscope::recorder;

int taskscope_profiling_get(void) {
    recorder::is_recording();
    return recorder::in_mode(recorder::mode::kOff) ? TASKSCOPE_PROFILING_OFF : TASKSCOPE_PROFILING_ON;
}

int taskscope_profiling_set(int status) {
    if (status != TASKSCOPE_PROFILING_OFF && status != TASKSCOPE_PROFILING_ON) return -EINVAL;
    recorder::is_recording();
    return recorder::set_status(status);
}
