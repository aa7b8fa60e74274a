#include "inproc/recorder/event_counters.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/kernel_events.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/names.hpp"
#include "inproc/recorder/papi.hpp"

namespace taskscope::recorder {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMaxSets = 4;  // events of different PAPI components cannot share one

struct EventSet {
    int handle;
    std::uint32_t count;
    std::uint8_t events[kMaxProcessEvents];
    std::int64_t before_start[kMaxProcessEvents];  // a set starts again from 0 whenever it grows
};

struct ThreadEvents {
    std::uint32_t tried;  // a bit for each event
    std::size_t set_count;
    EventSet sets[kMaxSets];
    EventCounts task_counts;
};

constinit thread_local ThreadEvents* t_events __attribute__((tls_model("initial-exec"))) = nullptr;

YieldingLock g_lock;
taskscope_name g_names[kMaxProcessEvents];
std::size_t g_event_count;
bool g_forked;

const char* g_task_event_names;
EventList g_task_events;

std::string_view without_prefix(std::string_view name) {
    if (name.size() >= 5 && same_letters({name.data(), 5}, "PAPI_")) name.remove_prefix(5);
    return name;
}

int add_event(std::string_view name) {
    const LockGuard guard(g_lock);
    for (std::size_t event = 0; event < g_event_count; ++event) {
        if (same_event(event_name(event), name)) return static_cast<int>(event);
    }
    if (g_event_count == kMaxProcessEvents || name.size() > kMaxNameBytes) return -E2BIG;
    char text[kMaxNameBytes + 1] = {};
    std::memcpy(text, name.data(), name.size());
    g_names[g_event_count] = taskscope_intern(text);
    define<wire::RecordType::EventName>(static_cast<wire::Word>(g_event_count), g_names[g_event_count]);
    return static_cast<int>(g_event_count++);
}

// An event may be listed, and even be added, and yet not start.
bool try_to_count(const Papi& papi, EventSet& set, const char* name, std::uint8_t event) {
    long long counts[kMaxProcessEvents] = {};
    if (set.count > 0 && papi.stop(set.handle, counts) == Papi::kOk) {
        for (std::size_t i = 0; i < set.count; ++i) set.before_start[i] += counts[i];
    }
    const bool added = papi.add_named_event(set.handle, name) == Papi::kOk;
    if (added && papi.start(set.handle) == Papi::kOk) {
        set.events[set.count++] = event;
        return true;
    }
    if (added) papi.remove_named_event(set.handle, name);
    set.count > 0 ? papi.start(set.handle) : papi.cleanup_eventset(set.handle);
    return false;
}

bool count_in_any_set(const Papi& papi, ThreadEvents& thread, const char* spelling, std::uint8_t event) {
    for (std::size_t i = 0; i < kMaxSets; ++i) {
        EventSet& set = thread.sets[i];
        if (i == thread.set_count) {
            set.handle = Papi::kNoSet;
            if (papi.create_eventset(&set.handle) != Papi::kOk) return false;
            ++thread.set_count;
        }
        if (try_to_count(papi, set, spelling, event)) return true;
        if (set.count == 0) break;
    }
    return false;
}

// PAPI knows a preset only by "PAPI_" in capitals. It offers any other name to each component, and one of those may
// take it and count nothing.
void start_counting(const Papi& papi, ThreadEvents& thread, std::uint8_t event) {
    const auto count_as = [&](const char* prefix, std::string_view stem, const char* suffix) {
        char spelling[kMaxNameBytes + 32];
        static_cast<void>(std::snprintf(spelling, sizeof spelling, "%s%.*s%s", prefix, static_cast<int>(stem.size()),
                                        stem.data(), suffix));
        return count_in_any_set(papi, thread, spelling, event);
    };
    const std::string_view name = event_name(event);
    if (const std::string_view bare = event_inside_kernel(name); !bare.empty()) {
        count_as("perf::", bare, ":u=1:k=1");
    } else if (!count_as("PAPI_", without_prefix(name), "") && without_prefix(name) == name) {
        count_as("", name, "");
    }
}

void stop_counting() {
    ThreadEvents* thread = t_events;
    const Papi* papi = g_forked ? nullptr : load_papi();
    for (std::size_t i = 0; papi != nullptr && thread != nullptr && i < thread->set_count; ++i) {
        long long counts[kMaxProcessEvents];
        papi->stop(thread->sets[i].handle, counts);
        papi->cleanup_eventset(thread->sets[i].handle);
        papi->destroy_eventset(&thread->sets[i].handle);
    }
    std::free(thread);
    t_events = nullptr;
}

ThreadExitHook g_exit_hook(stop_counting);

ThreadEvents* own_events() {
    if (t_events == nullptr) {
        t_events = static_cast<ThreadEvents*>(std::calloc(1, sizeof(ThreadEvents)));
        g_exit_hook.watch_this_thread();
    }
    return t_events;
}

}  // namespace

bool same_event(std::string_view a, std::string_view b) { return same_letters(without_prefix(a), without_prefix(b)); }

const char* event_name(std::size_t event) { return text_of(g_names[event]); }

int parse_events(const char* names, EventList& list) {
    list.count = 0;
    while (*(names += std::strspn(names, ", ")) != '\0') {
        const std::string_view name(names, std::strcspn(names, ", "));
        names += name.size();
        const int event = add_event(name);
        if (event < 0) return event;
        if (std::count(list.events, list.events + list.count, event) != 0) continue;
        if (list.count == TASKSCOPE_MAX_EVENTS) return -E2BIG;
        list.events[list.count++] = static_cast<std::uint8_t>(event);
    }
    return 0;
}

void read_events(const EventList& list, EventCounts& counts) {
    counts.fill(TASKSCOPE_UNAVAILABLE);
    if (list.count == 0 || g_forked) return;
    const HostStateGuard host;
    const Papi* papi = load_papi();
    ThreadEvents* thread = own_events();
    if (papi == nullptr || thread == nullptr) return;
    const std::span events(list.events, list.count);
    for (const std::uint8_t event : events) {
        if ((thread->tried >> event & 1) == 0) start_counting(*papi, *thread, event);
        thread->tried |= 1U << event;
    }
    for (const EventSet& set : std::span(thread->sets, thread->set_count)) {
        long long values[kMaxProcessEvents];
        if (set.count == 0 || papi->read(set.handle, values) != Papi::kOk) continue;
        for (std::size_t i = 0; i < set.count; ++i) {
            const auto wanted = std::find(events.begin(), events.end(), set.events[i]);
            if (wanted != events.end())
                counts[static_cast<std::size_t>(wanted - events.begin())] = set.before_start[i] + values[i];
        }
    }
    for (std::size_t i = 0; i < events.size(); ++i) {
        if (counts[i] == TASKSCOPE_UNAVAILABLE) counts[i] = read_kernel_event(event_name(events[i]));
    }
}

bool name_task_events(const char* names) {
    static Arena arena;
    if (names != nullptr && *names != '\0') g_task_event_names = arena.copy(names);
    return g_task_event_names != nullptr;
}

void record_task_events(taskscope_task task) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { parse_events(g_task_event_names, g_task_events); });
    EventCounts now;
    read_events(g_task_events, now);
    ThreadEvents* thread = t_events;
    wire::Word payload[2 + 3 * TASKSCOPE_MAX_EVENTS] = {wire::low_word(task), wire::high_word(task)};
    wire::Word* out = payload + 2;
    for (std::size_t i = 0; task != 0 && i < g_task_events.count; ++i) {
        const bool counted = thread != nullptr && now[i] >= 0 && thread->task_counts[i] >= 0;
        out = wire::put_event_count(out, g_task_events.events[i],
                                    counted ? now[i] - thread->task_counts[i] : TASKSCOPE_UNAVAILABLE);
    }
    if (thread != nullptr) thread->task_counts = now;
    if (task != 0) append_slowly(wire::RecordType::TaskEvents, 0, {payload, out});
}

// The child's descriptors would count the parent's threads.
void disable_events_after_fork() {
    g_lock.unlock();
    g_forked = g_forked || g_event_count > 0;
}

}  // namespace taskscope::recorder
