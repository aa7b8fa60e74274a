#include "inproc/recorder/monitors.hpp"

#include <taskscope/runtime.h>
#include <cstdio>
#include <cstdlib>

#include "inproc/recorder/event_counters.hpp"
#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/names.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/settings.hpp"

namespace taskscope::recorder {
namespace {

constexpr const char* kDefaultEvents = "FP_OPS,L1_DCM,L2_DCM,L3_DCM";
constexpr std::array kReadyMade{
    "all", "solver", "preconditioner set-up", "preconditioner", "matrix-vector product", "assembly", "unknown"};

struct Sums {
    std::uint32_t opening;  // of the monitor; the sums of an earlier one are void
    std::int64_t runs;
    std::int64_t time_ns;
    std::int64_t cycles;
    EventCounts counts;

    void add(const Sums& other) {
        const auto add_to = [](std::int64_t& sum, std::int64_t more) {
            sum = sum < 0 || more < 0 ? TASKSCOPE_UNAVAILABLE : sum + more;
        };
        if (other.opening > opening) *this = {other.opening};
        if (other.opening < opening) return;
        runs += other.runs;
        time_ns += other.time_ns;
        add_to(cycles, other.cycles);
        for (std::size_t i = 0; i < counts.size(); ++i) add_to(counts[i], other.counts[i]);
    }
};

struct Monitor {
    taskscope_name name;
    std::atomic<std::uint32_t> opening;
    std::atomic<int> state;
    std::atomic<bool> warned;
    EventList events;
    Sums of_ended_threads;
};

// Only the sums are read by other threads.
struct ThreadMonitor {
    std::uint32_t depth;
    std::uint32_t opening;
    taskscope_name name;
    EventList events;
    wire::Tick start_tick;
    Sums at_start;
    Sums sums;
};

struct ThreadMonitors {
    YieldingLock lock;
    ThreadMonitors* next;
    ThreadMonitor monitors[TASKSCOPE_MAX_MONITORS];
};

constinit thread_local ThreadMonitors* t_monitors __attribute__((tls_model("initial-exec"))) = nullptr;

YieldingLock g_lock;
Monitor g_monitors[TASKSCOPE_MAX_MONITORS];
std::atomic<taskscope_monitor> g_count;
ThreadMonitors* g_threads;

Monitor* find_monitor(taskscope_monitor id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] {
        for (std::size_t i = 0; i < kReadyMade.size(); ++i) g_monitors[i].name = taskscope_intern(kReadyMade[i]);
        g_count = kReadyMade.size();
    });
    return id >= 0 && id < g_count.load() ? &g_monitors[id] : nullptr;
}

void retire_thread() {
    ThreadMonitors* own = std::exchange(t_monitors, nullptr);
    const LockGuard guard(g_lock);
    for (std::size_t i = 0; i < TASKSCOPE_MAX_MONITORS && static_cast<int>(i) < g_count.load(); ++i)
        g_monitors[i].of_ended_threads.add(own->monitors[i].sums);
    ThreadMonitors** link = &g_threads;
    while (*link != own) link = &(*link)->next;
    *link = own->next;
    std::free(own);
}

ThreadExitHook g_exit_hook(retire_thread);

ThreadMonitor* own_monitor(taskscope_monitor id) {
    if (t_monitors == nullptr) {
        t_monitors = static_cast<ThreadMonitors*>(std::calloc(1, sizeof(ThreadMonitors)));
        if (t_monitors == nullptr) return nullptr;
        g_exit_hook.watch_this_thread();
        const LockGuard guard(g_lock);
        t_monitors->next = std::exchange(g_threads, t_monitors);
    }
    return &t_monitors->monitors[id];
}

std::int64_t cycles_now() {
    return wire::kHasCycleCounter ? static_cast<std::int64_t>(wire::cycle_counter()) : TASKSCOPE_UNAVAILABLE;
}

int open_monitor(Monitor& monitor, const char* names, bool reopen) {
    if (names == nullptr) names = secure_getenv(wire::kMonitorEventsVariable);
    EventList events{};
    if (const int error = parse_events(names != nullptr ? names : kDefaultEvents, events)) return error;
    const LockGuard guard(g_lock);
    if (monitor.state == TASKSCOPE_MONITOR_OPENED || (monitor.state == TASKSCOPE_MONITOR_CLOSED && !reopen))
        return -EBUSY;
    monitor.events = events;
    ++monitor.opening;
    monitor.state = TASKSCOPE_MONITOR_OPENED;
    return 0;
}

// Events are read innermost: our own work is then in no count, and a read's microsecond is in the time.
void start_run(Monitor& monitor, ThreadMonitor& own) {
    if (own.opening != monitor.opening.load()) {
        const LockGuard guard(g_lock);
        own.depth = 0;
        own.opening = monitor.opening;
        own.name = monitor.name;
        own.events = monitor.events;
    }
    if (own.depth++ > 0) return;
    // The first read starts PAPI, which takes milliseconds.
    if (own.at_start.opening != own.opening) read_events(own.events, own.at_start.counts);
    own.at_start.opening = own.opening;
    own.start_tick = wire::read_clock(g_clock);
    own.at_start.time_ns = live_clock_ns();
    own.at_start.cycles = cycles_now();
    read_events(own.events, own.at_start.counts);
}

void stop_run(ThreadMonitor& own) {
    Sums run{own.opening, 1};
    read_events(own.events, run.counts);
    const auto since = [](std::int64_t now, std::int64_t start) {
        return now < 0 || start < 0 ? TASKSCOPE_UNAVAILABLE : std::max<std::int64_t>(now - start, 0);
    };
    run.cycles = since(cycles_now(), own.at_start.cycles);
    run.time_ns = live_clock_ns() - own.at_start.time_ns;
    const auto cycles = static_cast<std::uint64_t>(run.cycles);
    wire::Word payload[5 + 3 * TASKSCOPE_MAX_EVENTS] = {own.name, wire::low_word(own.start_tick),
                                                        wire::high_word(own.start_tick), wire::low_word(cycles),
                                                        wire::high_word(cycles)};
    wire::Word* out = payload + 5;
    for (std::size_t i = 0; i < own.events.count; ++i) {
        run.counts[i] = since(run.counts[i], own.at_start.counts[i]);
        out = wire::put_event_count(out, own.events.events[i], run.counts[i]);
    }
    append_slowly(wire::RecordType::MonitorRun, 0, {payload, out});
    own.depth = 0;
    const LockGuard guard(t_monitors->lock);
    own.sums.add(run);
}

void warn_of_stray_stop(Monitor& monitor) {
    if (monitor.warned.exchange(true)) return;
    char text[256];
    static_cast<void>(
        std::snprintf(text, sizeof text, "the monitor '%.150s' was stopped without a start", text_of(monitor.name)));
    if (is_recording()) return taskscope_warn(text);
    dprintf(STDERR_FILENO, "taskscope: warning: %s\n", text);
}

}  // namespace

void reset_monitors_after_fork() {
    g_lock.unlock();
    for (ThreadMonitors* thread = g_threads; thread != nullptr; thread = thread->next) thread->lock.unlock();
}

}  // namespace taskscope::recorder

using namespace taskscope::recorder;

taskscope_monitor taskscope_monitor_named(const char* text) {
    const taskscope_name name = taskscope_intern(text);
    if (name == 0 || find_monitor(0) == nullptr) return -EINVAL;
    const LockGuard guard(g_lock);
    for (taskscope_monitor id = 0; id < g_count.load(); ++id) {
        if (g_monitors[id].name == name) return id;
    }
    if (g_count.load() == TASKSCOPE_MAX_MONITORS) return -E2BIG;
    g_monitors[g_count.load()].name = name;
    return g_count++;
}

const char* taskscope_monitor_name(taskscope_monitor id) {
    const Monitor* monitor = find_monitor(id);
    return monitor != nullptr ? text_of(monitor->name) : nullptr;
}

int taskscope_monitor_state(taskscope_monitor id) {
    const Monitor* monitor = find_monitor(id);
    return monitor != nullptr ? monitor->state.load() : -EINVAL;
}

int taskscope_monitor_open(taskscope_monitor id, const char* events) {
    Monitor* monitor = find_monitor(id);
    return monitor != nullptr ? open_monitor(*monitor, events, true) : -EINVAL;
}

int taskscope_monitor_close(taskscope_monitor id) {
    Monitor* monitor = find_monitor(id);
    if (monitor == nullptr) return -EINVAL;
    if (int opened = TASKSCOPE_MONITOR_OPENED;
        !monitor->state.compare_exchange_strong(opened, TASKSCOPE_MONITOR_CLOSED))
        return -EBADF;
    if (t_monitors != nullptr && t_monitors->monitors[id].depth > 0) stop_run(t_monitors->monitors[id]);
    return 0;
}

int taskscope_monitor_start(taskscope_monitor id) {
    const HostStateGuard host;
    Monitor* monitor = find_monitor(id);
    if (monitor == nullptr) return -EINVAL;
    if (monitor->state == TASKSCOPE_MONITOR_UNUSED) {
        if (const int error = open_monitor(*monitor, nullptr, false); error != 0 && error != -EBUSY) return error;
    }
    if (monitor->state != TASKSCOPE_MONITOR_OPENED) return -EBADF;
    ThreadMonitor* own = own_monitor(id);
    if (own == nullptr) return -ENOMEM;
    // The run's start must lie after the thread's first record.
    if (t_log.next_task == 0) append_slowly(taskscope::wire::RecordType::Padding, 0, {});
    start_run(*monitor, *own);
    return 0;
}

int taskscope_monitor_stop(taskscope_monitor id) {
    Monitor* monitor = find_monitor(id);
    if (monitor == nullptr) return -EINVAL;
    ThreadMonitor* own = t_monitors != nullptr ? &t_monitors->monitors[id] : nullptr;
    if (own == nullptr || own->depth == 0) {
        const HostStateGuard host;
        warn_of_stray_stop(*monitor);
        return -ENOENT;
    }
    if (--own->depth == 0) stop_run(*own);
    return 0;
}

const char* taskscope_monitor_event_name(taskscope_monitor id, int index) {
    const Monitor* monitor = find_monitor(id);
    if (monitor == nullptr || index < 0) return nullptr;
    const LockGuard guard(g_lock);
    return index < static_cast<int>(monitor->events.count) ? event_name(monitor->events.events[index]) : nullptr;
}

int taskscope_monitor_event(taskscope_monitor id, const char* event) {
    if (find_monitor(id) == nullptr || event == nullptr) return -EINVAL;
    for (int index = 0; const char* name = taskscope_monitor_event_name(id, index); ++index) {
        if (same_event(name, event)) return index;
    }
    return -ENOENT;
}

int taskscope_monitor_read(taskscope_monitor id, int threads, taskscope_monitor_figures* figures) {
    const Monitor* monitor = find_monitor(id);
    const bool all = threads == TASKSCOPE_ALL_THREADS;
    if (monitor == nullptr || figures == nullptr || figures->size < sizeof *figures ||
        (!all && threads != TASKSCOPE_THIS_THREAD))
        return -EINVAL;
    const LockGuard guard(g_lock);
    Sums sums{monitor->opening};
    if (all) sums.add(monitor->of_ended_threads);
    for (ThreadMonitors* thread = g_threads; thread != nullptr; thread = thread->next) {
        const LockGuard of_thread(thread->lock);
        if (all || thread == t_monitors) sums.add(thread->monitors[id].sums);
    }
    *figures = {figures->size, monitor->events.count, sums.runs, sums.time_ns, sums.cycles};
    // Until it has run, nobody knows whether an event can be counted.
    for (std::size_t i = 0; i < TASKSCOPE_MAX_EVENTS; ++i)
        figures->counts[i] = sums.runs > 0 && i < monitor->events.count ? sums.counts[i] : TASKSCOPE_UNAVAILABLE;
    return 0;
}

void taskscope_monitor_print(int descriptor) {
    const HostStateGuard host;
    const auto print_count = [&](const char* name, std::int64_t count) {
        count < 0 ? dprintf(descriptor, ", %s unavailable", name)
                  : dprintf(descriptor, ", %s %lld", name, static_cast<long long>(count));
    };
    taskscope_monitor_figures figures{sizeof figures};
    for (taskscope_monitor id = 0; taskscope_monitor_read(id, TASKSCOPE_ALL_THREADS, &figures) == 0; ++id) {
        if (figures.runs == 0) continue;
        dprintf(descriptor, "%s: %.6f s", taskscope_monitor_name(id), static_cast<double>(figures.time_ns) / 1e9);
        print_count("runs", figures.runs);
        print_count("cycles", figures.cycles);
        for (int i = 0; const char* name = taskscope_monitor_event_name(id, i); ++i)
            print_count(name, figures.counts[i]);
        dprintf(descriptor, "\n");
    }
}
