// <taskscope/locks.h>. A lock that nobody else wants costs two atomic operations, and now and then a sample.
#include <taskscope/locks.h>
#include <taskscope/runtime.h>
#include <algorithm>
#include <tuple>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/lock_records.hpp"

namespace taskscope::recorder {
namespace {

// In ticks, which are a third of a nanosecond to a few dozen.
constexpr wire::Tick kShortestWaitTicks = 200;
constexpr wire::Tick kSampleApartTicks = wire::Tick{1} << 19;
constexpr wire::Tick kLongHoldTicks = wire::Tick{1} << 14;
constexpr std::uint32_t kTimedFirst = 1000;
constexpr std::uint32_t kLongestPeriod = 1024;
constexpr std::size_t kSites = 64;
constexpr std::size_t kDeepestNesting = 32;

// How many threads hold or want the locks that share the entry. A wrong count costs only a read of the clock.
struct alignas(64) Contenders {
    std::atomic<std::int32_t> count;
};
Contenders g_contenders[256];

std::size_t spread(std::uint64_t key, std::size_t slots) { return (key * 0x9E3779B97F4A7C15 >> 40) % slots; }
std::atomic<std::int32_t>& contenders_of(std::uint64_t lock) {
    return g_contenders[spread(lock, std::size(g_contenders))].count;
}

struct Site {
    std::uint32_t samples;
    std::uint32_t period;  // one hold in so many is timed
    wire::Tick last_sample;
};

struct Hold {
    std::uint64_t lock;
    const void* site;
    wire::Tick since;  // 0 unless it is timed
    std::uint32_t stands_for;
};

struct ThreadLocks {
    wire::Tick waiting_since;
    std::uint32_t random;
    std::size_t depth;
    Hold holds[kDeepestNesting];
    Site sites[kSites];
};

constinit thread_local ThreadLocks* t_locks __attribute__((tls_model("initial-exec"))) = nullptr;

ThreadExitHook g_locks_exit_hook([] { munmap(std::exchange(t_locks, nullptr), sizeof(ThreadLocks)); });

ThreadLocks* own_locks() {
    if (t_locks == nullptr && is_recording()) {
        const Entry entry;
        t_locks = static_cast<ThreadLocks*>(map_zeros(sizeof(ThreadLocks)));
        if (t_locks != nullptr) g_locks_exit_hook.watch_this_thread();
    }
    return t_locks;
}

template <typename Payload>
void append_lock_record(const Payload& payload) {
    std::apply([](auto... words) { append<wire::RecordType::TimedExtension>(0, words...); }, wire::words_of(payload));
}

taskscope_name name_of(const void* site) { return taskscope_intern_code(nullptr, nullptr, site); }

wire::Tick ticks_since(wire::Tick since) {
    const wire::Tick now = wire::read_clock(g_clock);
    return now > since ? now - since : 0;
}

// Short holds that come thick and fast are timed ever more rarely; a long one ends that.
void end_sample(ThreadLocks& locks, const Hold& hold) {
    const wire::Tick ticks = ticks_since(hold.since);
    Site& site = locks.sites[spread(reinterpret_cast<std::uintptr_t>(hold.site), kSites)];
    const bool too_soon = hold.since - std::exchange(site.last_sample, hold.since) < kSampleApartTicks;
    const bool is_long = ticks >= kLongHoldTicks;
    site.samples += site.samples < kTimedFirst ? 1 : 0;
    site.period = is_long || site.samples < kTimedFirst ? 1
                  : too_soon                            ? std::min(2 * site.period, kLongestPeriod)
                                                        : std::max(site.period / 2, 1U);
    // Among short ones, it most likely lost its core, and stands for no others.
    append_lock_record(wire::LockHeld{
        .lock = hold.lock, .name = name_of(hold.site), .ticks = ticks, .holds = is_long ? 1 : hold.stands_for});
}

void release(std::uint64_t lock, bool exclusive) {
    ThreadLocks* locks = t_locks;
    if (locks == nullptr) return;
    std::size_t place = locks->depth;
    while (place > 0 && locks->holds[place - 1].lock != lock) --place;
    if (place == 0) return;
    const Hold hold = locks->holds[place - 1];
    std::copy(locks->holds + place, locks->holds + locks->depth--, locks->holds + place - 1);
    const bool is_wanted = contenders_of(lock).fetch_sub(1, std::memory_order_relaxed) > 1;
    if (exclusive && hold.since != 0) end_sample(*locks, hold);
    if (exclusive && is_wanted && hold.site != nullptr) taskscope_lock_hand_over(lock);
}

}  // namespace
}  // namespace taskscope::recorder

namespace recorder = taskscope::recorder;
namespace wire = taskscope::wire;

extern "C" {

void taskscope_lock_acquire(uint64_t lock, taskscope_lock_request request) {
    recorder::ThreadLocks* locks = recorder::own_locks();
    if (locks == nullptr) return;
    const bool is_wanted = recorder::contenders_of(lock).fetch_add(1, std::memory_order_relaxed) > 0;
    locks->waiting_since = is_wanted || request == TASKSCOPE_LOCK_IN_TURN ? taskscope_lock_wait_begin() : 0;
}

void taskscope_lock_acquired(uint64_t lock, const void* site) {
    recorder::ThreadLocks* locks = recorder::t_locks;
    if (locks == nullptr) return;
    if (const wire::Tick begun = std::exchange(locks->waiting_since, 0))
        taskscope_lock_wait_end(lock, recorder::name_of(site), begun);
    if (locks->depth == recorder::kDeepestNesting) return taskscope_lock_give_up(lock);
    const bool again = std::any_of(locks->holds, locks->holds + locks->depth,
                                   [&](const recorder::Hold& hold) { return hold.lock == lock; });
    const std::uint32_t period =
        std::max(locks->sites[recorder::spread(reinterpret_cast<std::uintptr_t>(site), recorder::kSites)].period, 1U);
    // At random, since a fixed stride could keep step with the program's loop.
    locks->random = locks->random * 1664525 + 1013904223;
    const bool timed = !again && (locks->random >> 16 & (period - 1)) == 0;
    locks->holds[locks->depth++] = {lock, again ? nullptr : site, timed ? wire::read_clock(recorder::g_clock) : 0,
                                    period};
}

void taskscope_lock_give_up(uint64_t lock) {
    if (recorder::t_locks != nullptr) recorder::contenders_of(lock).fetch_sub(1, std::memory_order_relaxed);
}

void taskscope_lock_release(uint64_t lock) { recorder::release(lock, true); }
void taskscope_lock_release_shared(uint64_t lock) { recorder::release(lock, false); }

uint64_t taskscope_lock_wait_begin(void) { return recorder::is_recording() ? wire::read_clock(recorder::g_clock) : 0; }

void taskscope_lock_wait_end(uint64_t lock, taskscope_name name, uint64_t begun) {
    const wire::Tick ticks = begun != 0 ? recorder::ticks_since(begun) : 0;
    if (ticks >= recorder::kShortestWaitTicks)
        recorder::append_lock_record(wire::LockWait{.lock = lock, .name = name, .ticks = ticks});
}

void taskscope_lock_hand_over(uint64_t lock) { recorder::append_lock_record(wire::LockHandOver{.lock = lock}); }

}  // extern "C"
