// Runs through one thread's records without building anything, and knows what is open at each.
#pragma once

#include "trace/import/native/thread_decoder.hpp"

namespace taskscope::native {

// Where a thread stands at some tick.
struct StreamPlace {
    std::size_t frame = 0;             // that has its next record
    std::int64_t tasks_in_flight = 0;  // those that it submitted, less those that it finished
    bool busy = false;                 // inside a task, a team or a fold
    bool ended = false;
    std::vector<OpenRecord> open;
};

class Skimmer {
public:
    Skimmer(const FrameFile& file, const StreamPart& part) : decoder_(file), part_(part) {}

    // Calls `visit(record)` once it has taken account of each. Stops before the first record after that tick.
    template <typename Visit>
    void advance(wire::Tick until, Visit visit) {
        while ((has_next_ || read_next()) && cursor_.tick() <= until) {
            has_next_ = false;
            follow(next_);
            visit(next_);
        }
        reached_ = until;
    }

    wire::Tick tick() const { return cursor_.tick(); }
    // Whether the last record was the return from a wait for all tasks, or from a parallel region, outside any task.
    bool ended_a_phase() const { return ended_a_phase_; }
    // What cannot be carried from one piece to the next has been met: losses, pauses, tags, messages or a GPU.
    bool met_obstacle() const { return met_obstacle_; }
    StreamPlace place() const;

private:
    // Most are closed at once, so they hold only what reopening them takes.
    struct Opened {
        wire::RecordType type;
        wire::Word first_word;
        wire::Tick tick;
    };

    bool read_next();
    void follow(const wire::Record& record);
    void keep(const wire::Record& record);
    void close(wire::RecordType opener);

    FrameDecoder decoder_;
    const StreamPart& part_;
    std::size_t next_frame_ = 0;
    wire::RecordCursor cursor_{{}, 0};
    wire::Record next_;
    bool has_next_ = false;
    wire::Tick reached_ = 0;
    wire::Tick folded_until_ = 0;
    std::int64_t tasks_in_flight_ = 0;
    std::size_t open_tasks_ = 0;
    bool ended_ = false;
    bool ended_a_phase_ = false;
    bool met_obstacle_ = false;
    std::vector<OpenRecord> standing_;  // the latest of each kind that says what the thread is
    std::vector<Opened> frames_;
    std::vector<Opened> regions_;
};

}  // namespace taskscope::native
