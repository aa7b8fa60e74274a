// Sums up plain shares, and writes the sums as ordinary records: a schedule in which each thread works as long as it
// did in all, and waits for the slowest as long. So every reader gets the right totals and causes from it.
#pragma once

#include <map>

#include "record/fold/stream_scan.hpp"

namespace taskscope::fold {

// Writes one thread's records.
class Script {
public:
    explicit Script(const Position& start) : start_(start), tick_(start.tick) {}

    void timed(wire::RecordType type, wire::Tick at, std::span<const wire::Word> payload = {});
    void untimed(wire::RecordType type, std::span<const wire::Word> payload = {});

    std::span<const wire::Word> words() const { return words_; }
    const Position& start() const { return start_; }
    wire::Tick tick() const { return tick_; }
    std::uint64_t task_sequence() const { return start_.task_sequence + tasks_; }

private:
    void add(wire::RecordType type, wire::Word argument, std::span<const wire::Word> payload);

    Position start_;
    wire::Tick tick_;
    std::uint64_t tasks_ = 0;
    std::vector<wire::Word> words_;
};

class CallTotals {
public:
    void add(const StreamScan& scan, IndexRange calls);
    void write(Script& script, wire::Tick at) const;

private:
    std::map<wire::Word, wire::FoldedCalls> by_name_;
};

// Of the members of one team, in a fixed order.
class ShareTotals {
public:
    struct Member {
        const StreamScan* scan;
        std::uint32_t first_share;
    };

    explicit ShareTotals(std::size_t members) : calls_(members) {}

    // Each member's share of that number, counting from its first. Returns the length of the longest.
    wire::Tick add(std::span<const Member> members, std::uint32_t number);

    // Starts inside a share of each member. Returns when the last is done; `ends` has each one's own end.
    wire::Tick write(std::span<Script* const> scripts, wire::Tick from, std::vector<wire::Tick>& ends) const;

private:
    static constexpr std::size_t kNobody = SIZE_MAX;
    static constexpr std::size_t kSeveral = SIZE_MAX - 1;

    struct Sums {
        std::vector<wire::Tick> each;
        std::vector<std::vector<wire::LoopShare>> loops;  // of each
        wire::Tick longest = 0;
    };

    // By the member that was alone, and a hash of the names of the loops.
    std::map<std::pair<std::size_t, std::uint64_t>, Sums> by_kind_;
    std::vector<CallTotals> calls_;
};

// Each thread arrives at its own time, and all leave together.
void write_barrier(std::span<Script* const> scripts, std::span<const wire::Tick> arrivals, wire::Tick release);

}  // namespace taskscope::fold
