// Millions of points in time, each with a small code, to be read in order of time.
// They are kept in runs that are in order already, as steps of four bytes, and the runs are merged while they are read.
#pragma once

#include "base/agenda.hpp"
#include "base/column.hpp"
#include "base/time.hpp"

namespace taskscope {

class Moments {
public:
    static constexpr unsigned kCodeBits = 4;

    void reserve(std::size_t count) { words_.reserve(count); }

    // In any order. These form runs of their own, so one object takes either these or the two below.
    void add(Ns time_ns, std::uint32_t code) {
        unsorted_.push_back(static_cast<std::uint64_t>(time_ns) << kCodeBits | code);
        if (unsorted_.size() == kSortedAtOnce) sort_added();
    }

    void begin_run();
    void append(Ns time_ns, std::uint32_t code) {
        const auto step = static_cast<std::uint64_t>(time_ns - last_ns_);
        last_ns_ = time_ns;
        words_.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(step, kFar)) << kCodeBits | code);
        if (step < kFar) return;
        words_.push_back(static_cast<std::uint32_t>(time_ns));
        words_.push_back(static_cast<std::uint32_t>(time_ns >> 32));
    }
    // Changes the code of a moment of the last run, if it has such a one after those that were looked at before.
    bool recode(Ns time_ns, std::uint32_t from, std::uint32_t to);

    class Reader;

private:
    static constexpr std::uint32_t kCodeMask = (1U << kCodeBits) - 1;
    static constexpr std::uint32_t kFar = UINT32_MAX >> kCodeBits;  // as a step: the time itself follows
    static constexpr std::size_t kSortedAtOnce = 32768;             // they fit in a core's own cache

    struct Cursor {
        std::size_t next = 0;
        Ns time_ns = 0;  // of the moment before it
    };

    // Returns the code of the moment that it passes.
    std::uint32_t advance(Cursor& cursor) const {
        const std::uint32_t word = words_[cursor.next++];
        cursor.time_ns += word >> kCodeBits;
        if (word >> kCodeBits == kFar) {
            cursor.time_ns = static_cast<Ns>(std::uint64_t{words_[cursor.next + 1]} << 32 | words_[cursor.next]);
            cursor.next += 2;
        }
        return word & kCodeMask;
    }
    void sort_added();

    BigVector<std::uint32_t> words_;
    std::vector<std::size_t> run_begins_;
    BigVector<std::uint64_t> unsorted_;
    Ns last_ns_ = 0;
    Cursor recoded_;
};

class Moments::Reader {
public:
    explicit Reader(Moments& moments);

    // After the last moment, the time is kNever.
    Ns time_ns() const { return time_ns_; }
    std::uint32_t code() const { return detail_ & kCodeMask; }
    std::size_t run() const { return detail_ >> kCodeBits; }

    void next() {
        offer_next_of(run());
        take();
    }

private:
    struct Run {
        Cursor cursor;
        std::size_t end;
    };

    void offer_next_of(std::size_t index) {
        auto& [cursor, end] = runs_[index];
        if (cursor.next == end) return;
        const std::uint32_t code = moments_.advance(cursor);
        agenda_.add({static_cast<std::uint64_t>(cursor.time_ns), index << kCodeBits | code});
    }
    void take() {
        const Agenda::Event event = agenda_.empty() ? Agenda::Event{kNever, 0} : agenda_.take();
        time_ns_ = static_cast<Ns>(event.time);
        detail_ = event.detail;
    }

    const Moments& moments_;
    std::vector<Run> runs_;
    Agenda agenda_;
    Ns time_ns_ = 0;
    std::uint64_t detail_ = 0;
};

inline bool Moments::recode(Ns time_ns, std::uint32_t from, std::uint32_t to) {
    while (recoded_.next < words_.size()) {
        Cursor after = recoded_;
        const std::uint32_t code = advance(after);
        if (after.time_ns > time_ns) return false;
        std::uint32_t& word = words_[recoded_.next];
        recoded_ = after;
        if (after.time_ns < time_ns || code != from) continue;
        word ^= from ^ to;
        return true;
    }
    return false;
}

}  // namespace taskscope
