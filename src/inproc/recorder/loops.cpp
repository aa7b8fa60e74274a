// <taskscope/loops.h>. What is recorded grows with barriers, and neither with loops nor with their chunks.
#include <taskscope/loops.h>

#include <sys/mman.h>
#include <algorithm>
#include <tuple>
#include <utility>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/names.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/loop_records.hpp"

namespace taskscope::recorder {
namespace {

// A prime, so that it keeps step with no loop.
constexpr std::uint8_t kRequestsPerSample = 61;
// Longer than this, the thread lost its core or waited for its turn.
constexpr wire::Tick kLongestRequestTicks = 30'000;

struct OpenLoop {
    wire::Tick began;  // 0 unless it is open
    std::uint64_t iterations;
    std::uint64_t requests;
    wire::Tick request_ticks;
    wire::Word name;
    wire::Word chunk : 28;
    wire::Word schedule : 4;
};

struct ThreadLoops {
    // A ring, so that a loop that is left without its end does no harm.
    std::array<OpenLoop, 8> open;
    std::array<wire::LoopShare, 32> ended;
    const void* next_site;
    wire::Tick request_began;
    wire::Word last_request_ticks;
    wire::Word next_chunk;
    std::uint8_t next_schedule;
    std::uint8_t depth;
    std::uint8_t ended_count;
    std::uint8_t unsampled_requests;

    OpenLoop& innermost() { return open[depth % open.size()]; }
};

// Thread-local storage comes out of the program's stacks.
constinit thread_local ThreadLoops* t_loops __attribute__((tls_model("initial-exec"))) = nullptr;

ThreadExitHook g_loops_exit_hook([] { munmap(std::exchange(t_loops, nullptr), sizeof(ThreadLoops)); });

ThreadLoops* own_loops() {
    if (t_loops == nullptr && is_recording()) {
        const Entry entry;
        t_loops = static_cast<ThreadLoops*>(map_zeros(sizeof(ThreadLoops)));
        if (t_loops != nullptr) g_loops_exit_hook.watch_this_thread();
    }
    return t_loops;
}

// A request takes less time than the processor runs ahead.
wire::Tick read_clock_in_order() {
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
    return wire::read_clock(g_clock);
}

void add_ended_loop(const wire::LoopShare& share) {
    if (own_loops() == nullptr) return;
    ThreadLoops& loops = *t_loops;
    for (wire::LoopShare& known : std::span(loops.ended).first(loops.ended_count)) {
        if (share.adds_to(known)) return known.add(share);
    }
    if (loops.ended_count == loops.ended.size()) taskscope_loops_flush();
    loops.ended[loops.ended_count++] = share;
}

}  // namespace
}  // namespace taskscope::recorder

namespace wire = taskscope::wire;
using namespace taskscope::recorder;  // NOLINT(google-build-using-namespace): the API is outside it

extern "C" {

void taskscope_loop_schedule(taskscope_schedule schedule, uint64_t chunk, const void* site) {
    constexpr std::uint64_t kLargestChunk = (1U << 28) - 1;
    if (own_loops() == nullptr) return;
    t_loops->next_site = site;
    t_loops->next_schedule = static_cast<std::uint8_t>(schedule);
    t_loops->next_chunk = static_cast<wire::Word>(std::min(chunk, kLargestChunk));
}

void taskscope_loop_begin(taskscope_name name, uint64_t iterations) {
    if (own_loops() == nullptr) return;
    ThreadLoops& loops = *t_loops;
    if (const void* site = std::exchange(loops.next_site, nullptr); name == 0) name = intern(nullptr, nullptr, site);
    ++loops.depth;
    loops.innermost() = {.began = wire::read_clock(g_clock),
                         .iterations = iterations,
                         .requests = 0,
                         .request_ticks = 0,
                         .name = name,
                         .chunk = std::exchange(loops.next_chunk, 0) & 0xFFFFFFFU,
                         .schedule = std::exchange(loops.next_schedule, 0) & 0xFU};
}

void taskscope_loop_end(void) {
    if (t_loops == nullptr) return;
    ThreadLoops& loops = *t_loops;
    OpenLoop& loop = loops.innermost();
    if (loop.began == 0) return;
    --loops.depth;
    loops.request_began = 0;
    const wire::Tick began = std::exchange(loop.began, 0);
    const wire::Tick ticks = std::max(wire::read_clock(g_clock), began + 1) - began;
    add_ended_loop({.name = loop.name,
                    .schedule = loop.schedule,
                    .chunk = loop.chunk,
                    .executions = 1,
                    .iterations = loop.iterations,
                    .requests = loop.requests,
                    .ticks = ticks,
                    .request_ticks = loop.request_ticks});
}

void taskscope_loop_passed(taskscope_name name) {
    add_ended_loop({.name = name, .executions = 1, .iterations = wire::kUnknownIterations});
}

void taskscope_loops_flush(void) {
    const std::size_t count = t_loops != nullptr ? std::exchange(t_loops->ended_count, 0) : 0;
    if (count == 0 || in_mode(mode::kOff)) return;
    for (const wire::LoopShare& share : std::span(t_loops->ended).first(count))
        std::apply([](auto... words) { append<wire::RecordType::Extension>(0, words...); }, wire::words_of(share));
}

int taskscope_loop_request_begin(void) {
    if (t_loops == nullptr) return 0;
    ThreadLoops& loops = *t_loops;
    ++loops.innermost().requests;
    if (++loops.unsampled_requests < kRequestsPerSample) return 0;
    loops.unsampled_requests = 0;
    // What lies between two reads with nothing between them is the clock's own.
    const wire::Tick first = read_clock_in_order();
    const wire::Tick second = read_clock_in_order();
    loops.request_began = second + (second - first);
    return 1;
}

void taskscope_loop_request_end(void) {
    const wire::Tick now = read_clock_in_order();
    if (t_loops == nullptr) return;
    ThreadLoops& loops = *t_loops;
    if (loops.request_began == 0) return;
    const wire::Tick ticks = now - std::min(now, loops.request_began);
    if (ticks <= kLongestRequestTicks) loops.last_request_ticks = static_cast<wire::Word>(ticks);
    loops.innermost().request_ticks += wire::Tick{loops.last_request_ticks} * kRequestsPerSample;
}

taskscope_name taskscope_intern_caller(const void* site, const void* outer) {
    return site != nullptr ? intern(std::data(wire::kCallerText), site, outer != nullptr ? outer : site) : 0;
}

void taskscope_team_caller(taskscope_task team, taskscope_name caller) {
    if (caller != 0 && is_recorded(team))
        append<wire::RecordType::Extension>(0, static_cast<wire::Word>(wire::ExtensionKind::TeamCaller), caller);
}

}  // extern "C"
