// Finds the parallel regions in one thread's records, window after window.
//
//   part       a thread's piece of a team: PartBegin ... TaskEnd
//   share      a part's stretch between two barriers
//   execution  on the thread that starts a team: TaskSubmit, WaitBegin, its own part, WaitEnd
//   plain      with nothing in it that a fold would lose
#pragma once

#include <vector>

#include "inproc/wire/loop_records.hpp"
#include "inproc/wire/pool.hpp"

namespace taskscope::fold {

// Between two records of a window.
struct Position {
    std::uint32_t word = 0;
    std::uint32_t timed_records = 0;
    wire::Tick tick = 0;
    std::uint64_t task_sequence = 0;
};

struct IndexRange {
    std::uint32_t first = 0;
    std::uint32_t last = 0;

    std::uint32_t size() const { return last - first; }
};

struct Share {
    Position start;  // past the record that opens it
    wire::Tick end = 0;
    IndexRange calls;
    IndexRange loops;
    bool plain = true;
    bool alone = false;
};

// As far as it lies in the window, and up to any other part that runs inside it.
struct Part {
    std::uint64_t team = 0;
    Position start;
    Position after;
    wire::Tick next_tick = ~wire::Tick{0};  // of the thread's first record after it
    IndexRange shares;
    std::uint64_t barriers_before = 0;  // its first share
    bool began = false;
    bool ended = false;
    bool follows_a_part = false;  // with no record between them
    wire::Tick submit_tick = 0;   // on the thread that started the team
};

struct Execution {
    std::uint64_t team = 0;
    wire::Word submission = 0;
    Position start;
    wire::Tick submit_tick = 0;
    Position after;
    bool follows_an_execution = false;  // with nothing but folded calls between them
    IndexRange calls_before;
    wire::Word caller = 0;
};

class StreamScan {
public:
    explicit StreamScan(std::uint32_t stream) : stream_(stream) {}

    // Forgets the window before. False if records are missing, and so the nesting is no longer known.
    bool scan(std::span<const wire::Word> words, const wire::StreamPosition& begin, double ticks_per_ns);
    bool is_outside_teams() const { return levels_.empty() && stage_ == Stage::None; }

    std::vector<Share> shares;
    std::vector<Part> parts;
    std::vector<Execution> executions;
    std::vector<wire::FoldedCalls> calls;
    std::vector<wire::LoopShare> loops;

private:
    enum class Stage : std::uint8_t { None, Submitted, Waiting, InPart, PartEnded };
    enum class Last : std::uint8_t { Other, Part, Execution };

    // A task that is open on the thread.
    struct Level {
        std::uint64_t team = 0;  // 0 unless it is a part
        std::uint64_t barriers = 0;
        wire::Tick submit_tick = 0;
        std::uint32_t open_waits = 0;
        bool at_barrier = false;
    };

    void apply(const wire::Record& record, const Position& before, const Position& after);
    void extend(const wire::Record& record);
    void begin_part(std::uint64_t team, const Position& before, const Position& after);
    void end_task(const Position& after);
    void begin_wait(wire::Word kind, const Position& after);
    void end_wait(const Position& after);
    void continue_innermost_part(const Position& at);
    void open_share(const Position& at, bool plain);
    void spoil();
    bool in_share() const { return !levels_.empty() && levels_.back().team != 0 && levels_.back().open_waits == 0; }

    std::uint32_t stream_;
    wire::Tick longest_lock_wait_ = 0;  // that a fold may count as work
    std::vector<Level> levels_;
    Stage stage_ = Stage::None;
    Execution open_execution_;
    Last last_ = Last::Other;
    std::uint32_t calls_seen_ = 0;  // before the last execution ended
};

}  // namespace taskscope::fold
