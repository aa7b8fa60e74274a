// <taskscope/threads.h>. A wait is written when it begins, so that one which never ends is known. It stays uncommitted:
// its end is filled in, and if it was too short to matter, the next wait takes its place.
#include "inproc/recorder/plain_threads.hpp"

#include <taskscope/runtime.h>
#include <taskscope/threads.h>

#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/wire/thread_records.hpp"

namespace taskscope::recorder {
namespace {

using wire::ThreadAct;
using wire::ThreadEvent;

constexpr std::uint32_t kMostThreads = 20'000;

struct Followed {
    std::uint32_t stream;  // the child of a fork gets another, and so starts unfollowed
    std::uint32_t open_chunk;
    ThreadEvent* open;
};

constinit thread_local Followed t_followed __attribute__((tls_model("initial-exec"))) = {};
std::atomic<bool> g_has_runtime;
std::atomic<std::uint32_t> g_threads_so_far;
std::atomic<std::size_t> g_threads_alive;
ThreadExitHook g_followed_exit_hook([] {
    t_followed = {};
    --g_threads_alive;
});

bool is_followed() {
    return t_followed.stream != 0 && t_followed.stream == wire::task_stream(t_log.next_task) &&
           !g_has_runtime.load(std::memory_order_relaxed);
}

wire::Tick microseconds(unsigned count) {
    if (g_clock == wire::ClockKind::Monotonic) return wire::Tick{1000} * count;
#if defined(__aarch64__)
    wire::Tick per_second = 0;
    asm("mrs %0, cntfrq_el0" : "=r"(per_second));
    return per_second * count / 1'000'000;
#else
    return wire::Tick{2500} * count;  // near enough for a threshold
#endif
}

bool matters(ThreadAct act, wire::Tick begin, wire::Tick end) {
    if (act == ThreadAct::Join || act == ThreadAct::Barrier) return true;
    const unsigned shortest = act == ThreadAct::AwaitSignal ? 1 : act == ThreadAct::Spin ? 20 : 100;
    return act != ThreadAct::Nothing && end - begin >= microseconds(shortest);
}

// The thread's last record, if that is a wait which may still be changed.
ThreadEvent* open_wait() {
    ThreadEvent* open = t_followed.open;
    const bool is_last = open != nullptr && t_log.cursor == reinterpret_cast<wire::Word*>(open + 1) &&
                         t_followed.open_chunk == static_cast<std::uint32_t>(t_log.offset_words);
    return is_last ? open : nullptr;
}

void write_event(const ThreadEvent& event, bool stays_open) {
    ThreadEvent* place = open_wait();
    if (place != nullptr && place->end != 0 && !matters(place->act, place->begin, place->end)) {
        *place = event;
    } else {
        if (place != nullptr) commit(t_log, t_log.cursor);
        place = reinterpret_cast<ThreadEvent*>(append_uncommitted(wire::RecordType::Extension, wire::words_of(event)));
    }
    if (place != nullptr && !stays_open) commit(t_log, t_log.cursor);
    t_followed.open = stays_open ? place : nullptr;
    t_followed.open_chunk = static_cast<std::uint32_t>(t_log.offset_words);
}

// Each living thread holds a chunk, and the program must never wait for one on this account.
bool has_room_for_thread() {
    if (g_threads_alive.load() < pool_chunk_count() / 4 && g_threads_so_far.load() < kMostThreads) return true;
    static std::atomic<bool> said;
    if (!said.exchange(true))
        taskscope_warn("the program has more threads than are followed; the later ones are left out");
    return false;
}

bool follow(std::uint64_t birth) {
    notice_unannounced_fork();
    if (is_followed()) return true;
    if (g_has_runtime.load() || t_log.busy || !is_recording() || in_mode(mode::kOff)) return false;
    const HostStateGuard host;
    if (!has_room_for_thread()) return false;
    const Entry entry;
    constexpr std::size_t kStartWords = 16;
    if (connected_pool() == nullptr || !make_room(kStartWords)) return false;
    if (g_threads_so_far++ == 0) announce(wire::kFollowsThreads);
    ++g_threads_alive;
    g_followed_exit_hook.watch_this_thread();
    t_followed = {wire::task_stream(t_log.next_task)};
    write_event({.act = ThreadAct::Start, .object = pthread_self(), .begin = wire::read_clock(g_clock), .end = birth},
                false);
    return true;
}

template <typename Write>
void if_followed(Write write) {
    if (!is_followed()) return;
    const Entry entry;
    if (!entry.reentered() && is_followed() && !in_mode(mode::kOff)) write(wire::read_clock(g_clock));
}

}  // namespace

void stop_following_threads() { g_has_runtime = true; }

}  // namespace taskscope::recorder

using taskscope::wire::ThreadAct;
using taskscope::wire::ThreadEvent;
using taskscope::wire::Tick;
namespace recorder = taskscope::recorder;

extern "C" {

int taskscope_thread_follow(uint64_t birth) { return recorder::follow(birth) ? 1 : 0; }

int taskscope_thread_has_records(void) {
    return recorder::t_log.watched && !recorder::t_log.busy && recorder::appends_directly() ? 1 : 0;
}

void taskscope_thread_signal(taskscope_signal kind, uint64_t object) {
    recorder::if_followed([&](Tick now) {
        recorder::write_event({.act = static_cast<ThreadAct>(kind), .object = object, .begin = now}, false);
    });
}

uint64_t taskscope_thread_block(taskscope_block kind, uint64_t object) {
    Tick begun = 0;
    recorder::if_followed([&](Tick now) {
        const auto act = static_cast<ThreadAct>(kind);
        const ThreadEvent* last = recorder::open_wait();
        const bool spins_on = act == ThreadAct::Spin && last != nullptr && last->act == act &&
                              now - last->end < recorder::microseconds(3);
        begun = spins_on ? last->begin : now;
        if (!spins_on) recorder::write_event({.act = act, .object = object, .begin = now}, true);
    });
    return begun;
}

void taskscope_thread_unblock(taskscope_block kind, uint64_t object, uint64_t begun) {
    recorder::if_followed([&](Tick now) {
        const ThreadEvent whole{.act = static_cast<ThreadAct>(kind), .object = object, .begin = begun, .end = now};
        ThreadEvent* open = recorder::open_wait();
        // A signal handler may have recorded meanwhile. Of two records with one beginning, the later counts.
        if (open == nullptr || open->begin != begun) return recorder::write_event(whole, false);
        *open = whole;
    });
}

int taskscope_thread_blocked_long(taskscope_block kind, uint64_t begun) {
    return recorder::matters(static_cast<ThreadAct>(kind), begun, taskscope::wire::read_clock(recorder::g_clock)) ? 1
                                                                                                                  : 0;
}

}  // extern "C"
