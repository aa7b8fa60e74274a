// Short calls, folded. Those of one name add to one record for as long as the thread records nothing else: it lies past
// the committed end of the chunk, where the drainer does not look, and the thread's next record commits it.
#include <taskscope/runtime.h>
#include <algorithm>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/observer.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/folds.hpp"

namespace taskscope::recorder {
namespace {

constexpr std::uint32_t kLoggedFirst = 1000;
constexpr std::size_t kRoutines = 512;
// About a tenth of a second, so that `top` and windows see the calls near their time.
constexpr wire::Tick kLongestFoldTicks = wire::Tick{1} << 28;

struct Routine {
    taskscope_name name;
    std::uint32_t logged;
    std::uint32_t until_sample;
    std::uint64_t epoch;  // `open` may be added to while this is the thread's
    wire::FoldedCalls* open;
    std::uint64_t heaviest;
    double sampled_ticks;  // of the recent samples, and their weight
    double sampled_weight;
    double ticks_per_weight;
};

struct ThreadFolds {
    const wire::Word* open_end;  // where the thread's log ended after the last open record
    std::uint64_t open_chunk;    // and that chunk's offset
    std::uint64_t epoch;
    wire::Tick epoch_tick;
    std::uint32_t random;

    // Of the call that is running, if it needs an end.
    bool logged;
    bool observed;
    Routine* sampled;
    std::uint64_t sample_weight;
    wire::Tick sample_tick;

    Routine routines[kRoutines];
};

constinit thread_local ThreadFolds* t_folds __attribute__((tls_model("initial-exec"))) = nullptr;

ThreadExitHook g_exit_hook([] { munmap(std::exchange(t_folds, nullptr), sizeof(ThreadFolds)); });

// What a call's time is taken to be proportional to.
std::uint64_t weight_of(const taskscope_problem& problem) {
    constexpr std::uint64_t kOfAnyCall = 2048;
    return kOfAnyCall + problem.bytes + (problem.flops != TASKSCOPE_UNKNOWN_FLOPS ? problem.flops : 0);
}

// Whole ticks, since random fractions would be a quarter of the compressed trace.
double expected_ticks(const Routine& routine, std::uint64_t weight) {
    constexpr double kNoFractionLeft = 0x1p52;
    return routine.ticks_per_weight * static_cast<double>(static_cast<std::int64_t>(weight)) + kNoFractionLeft -
           kNoFractionLeft;
}

bool nothing_followed(const ThreadFolds& folds) {
    return t_log.cursor == folds.open_end && t_log.offset_words == folds.open_chunk && t_log.cursor != nullptr;
}

inline void add(Routine& routine, const taskscope_problem& problem, std::uint64_t weight, double ticks) {
    wire::FoldedCalls& calls = *routine.open;
    ++calls.count;
    calls.add_flops(problem.flops);
    calls.bytes += problem.bytes;
    calls.ticks += ticks;
    if (weight <= routine.heaviest) return;
    routine.heaviest = weight;
    for (std::size_t i = 0; i < 3; ++i) calls.sizes[i] = problem.sizes[i];
}

// Null if there is no room.
Routine* routine_for(ThreadFolds& folds, taskscope_name name) {
    for (std::size_t step = 0; step < kRoutines; ++step) {
        Routine& routine = folds.routines[(name + step) % kRoutines];
        if (routine.name == 0) routine.name = name;
        if (routine.name == name) return &routine;
    }
    return nullptr;
}

// False if the call is not recorded.
bool open_record(ThreadFolds& folds, Routine& routine) {
    const bool current = nothing_followed(folds);
    if (current && routine.epoch == folds.epoch) return true;
    const std::uint64_t chunk_before = t_log.offset_words;
    wire::Word* payload =
        append_uncommitted(wire::RecordType::TimedExtension, wire::words_of(wire::FoldedCalls{.name = routine.name}));
    if (payload == nullptr) return false;
    if (!current || t_log.offset_words != chunk_before) {
        ++folds.epoch;
        folds.epoch_tick = t_log.last_tick;
    }
    folds.open_end = t_log.cursor;
    folds.open_chunk = t_log.offset_words;
    routine.epoch = folds.epoch;
    routine.open = reinterpret_cast<wire::FoldedCalls*>(payload);
    routine.heaviest = 0;
    return true;
}

// At random, since a fixed stride could keep step with the program's loop.
void begin_sample(ThreadFolds& folds, Routine& routine, std::uint64_t weight) {
    folds.random = folds.random * 1664525 + 1013904223;
    routine.until_sample = folds.random >> 25;
    folds.sampled = &routine;
    folds.sample_weight = weight;
    folds.sample_tick = wire::read_clock(g_clock);
}

void end_sample(ThreadFolds& folds, Routine& routine) {
    const wire::Tick now = wire::read_clock(g_clock);
    const auto weight = static_cast<double>(folds.sample_weight);
    const double measured = now > folds.sample_tick ? static_cast<double>(now - folds.sample_tick) : 0;
    // A sample in which the thread lost its core must not be taken for the next hundred calls.
    constexpr double kMostOverExpected = 8;
    constexpr double kKeptOfEarlier = 0.875;
    const double expected = routine.ticks_per_weight * weight;
    const double usual = expected > 0 ? std::min(measured, kMostOverExpected * expected + 1) : measured;
    routine.sampled_ticks = kKeptOfEarlier * routine.sampled_ticks + usual;
    routine.sampled_weight = kKeptOfEarlier * routine.sampled_weight + weight;
    routine.ticks_per_weight = routine.sampled_ticks / routine.sampled_weight;
    const Entry entry;
    if (entry.reentered() || !nothing_followed(folds) || routine.epoch != folds.epoch) return;
    routine.open->ticks += measured;
    if (now - folds.epoch_tick < kLongestFoldTicks) return;
    commit(t_log, t_log.cursor);
    folds.open_end = nullptr;
}

__attribute__((noinline)) int begin_slowly(taskscope_name name, const taskscope_problem& problem) {
    if (t_folds == nullptr && !logs_every_call() &&
        (t_folds = static_cast<ThreadFolds*>(map_zeros(sizeof(ThreadFolds)))) != nullptr)
        g_exit_hook.watch_this_thread();
    Routine* routine = t_folds != nullptr && name != 0 ? routine_for(*t_folds, name) : nullptr;
    if (t_folds != nullptr) t_folds->logged = routine == nullptr || routine->logged < kLoggedFirst;
    if (routine == nullptr || t_folds->logged) {
        if (routine != nullptr) ++routine->logged;
        taskscope_region_begin_sized(name, problem.sizes[0], problem.sizes[1], problem.sizes[2], problem.flops,
                                     problem.bytes);
        return 1;
    }
    ThreadFolds& folds = *t_folds;
    folds.sampled = nullptr;
    folds.observed = observer::active();
    if (folds.observed && !observer::begin_region(name)) return 1;
    const Entry entry;
    if (!entry.reentered() && !in_mode(mode::kOff) && open_record(folds, *routine)) {
        const std::uint64_t weight = weight_of(problem);
        const bool sampled = routine->until_sample-- == 0;
        add(*routine, problem, weight, sampled ? 0 : expected_ticks(*routine, weight));
        if (sampled) begin_sample(folds, *routine, weight);
    }
    return folds.observed || folds.sampled != nullptr ? 1 : 0;
}

}  // namespace
}  // namespace taskscope::recorder

using namespace taskscope::recorder;

int taskscope_short_call_begin(taskscope_name name, const taskscope_problem* problem) {
    if (problem == nullptr) return 0;
    ThreadFolds* folds = t_folds;
    if (folds == nullptr || !appends_directly() || observer::active()) return begin_slowly(name, *problem);
    Routine& routine = folds->routines[name % kRoutines];
    if (routine.name != name || routine.epoch != folds->epoch || routine.until_sample == 0 ||
        !nothing_followed(*folds) || t_log.busy)
        return begin_slowly(name, *problem);
    --routine.until_sample;
    folds->logged = false;
    const std::uint64_t weight = weight_of(*problem);
    add(routine, *problem, weight, expected_ticks(routine, weight));
    return 0;
}

void taskscope_short_call_end(void) {
    ThreadFolds* folds = t_folds;
    if (folds == nullptr || folds->logged) return (taskscope_region_end)();
    if (Routine* sampled = std::exchange(folds->sampled, nullptr)) end_sample(*folds, *sampled);
    if (folds->observed) observer::end_region();
}

void taskscope_region_failed(taskscope_name name) {
    using taskscope::wire::Word;
    if (in_mode(mode::kOff) || (observer::active() && !observer::keeps_open_region())) return;
    append<taskscope::wire::RecordType::Extension>(0, static_cast<Word>(taskscope::wire::ExtensionKind::CallFailed),
                                                   name);
}

void taskscope_short_call_failed(taskscope_name name, const taskscope_problem* problem) {
    ThreadFolds* folds = t_folds;
    if (folds == nullptr || folds->logged) return taskscope_region_failed(name);
    const Entry entry;
    const Routine* routine = routine_for(*folds, name);
    if (problem == nullptr || entry.reentered() || routine == nullptr || routine->epoch != folds->epoch ||
        !nothing_followed(*folds) || in_mode(mode::kOff))
        return;
    taskscope::wire::FoldedCalls& calls = *routine->open;
    if (calls.flops != TASKSCOPE_UNKNOWN_FLOPS && calls.flops >= problem->flops) calls.flops -= problem->flops;
    if (calls.bytes >= problem->bytes) calls.bytes -= problem->bytes;
}
