// One queue of ready strands: in order of arrival, or by rank if it is ranked.
#pragma once

#include <deque>
#include <queue>

#include "trace/model/tasks.hpp"

namespace taskscope {

class ReadyQueue {
public:
    enum class End : std::uint8_t { Oldest, Newest };
    // Priorities take few values, and a list for each spares the cache misses of a large heap.
    enum class Ranks : std::uint8_t { None, Few, Many };

    explicit ReadyQueue(Ranks ranks) : ranks_(ranks) {}
    ReadyQueue(ReadyQueue&&) = default;

    // The highest rank goes first; equals go in order of arrival.
    void push(StrandId strand, std::int64_t rank) {
        ++size_;
        if (ranks_ == Ranks::Many) return heap_.push({rank, --arrivals_, strand});
        if (ranks_ == Ranks::None) return list_.push_back(strand);
        auto level =
            std::partition_point(levels_.begin(), levels_.end(), [&](const Level& l) { return l.rank < rank; });
        if (level == levels_.end() || level->rank != rank) level = levels_.insert(level, {rank, spare_line()});
        level->line->strands.push_back(strand);
    }

    std::size_t size() const { return size_; }

    StrandId peek(End end) const {
        if (ranks_ == Ranks::Many) return heap_.top().strand;
        if (ranks_ == Ranks::Few) return levels_.back().line->strands[levels_.back().line->taken];
        return end == End::Oldest ? list_.front() : list_.back();
    }

    void pop(End end) {
        --size_;
        if (ranks_ == Ranks::Many) return heap_.pop();
        if (ranks_ == Ranks::None) return end == End::Oldest ? list_.pop_front() : list_.pop_back();
        Line& top = *levels_.back().line;
        if (++top.taken < top.strands.size()) return;
        top.strands.clear();
        top.taken = 0;
        spare_lines_.push_back(&top);
        levels_.pop_back();
    }

private:
    struct Entry {
        std::int64_t rank;
        std::uint32_t seniority;
        StrandId strand;

        bool operator<(const Entry& other) const {
            return rank != other.rank ? rank < other.rank : seniority < other.seniority;
        }
    };
    struct Line {
        std::vector<StrandId> strands;
        std::size_t taken;
    };
    struct Level {
        std::int64_t rank;
        Line* line;
    };

    Line* spare_line() {
        if (spare_lines_.empty()) return &lines_.emplace_back();
        Line* const line = spare_lines_.back();
        spare_lines_.pop_back();
        return line;
    }

    Ranks ranks_;
    std::size_t size_ = 0;
    std::uint32_t arrivals_ = 0;
    std::deque<StrandId> list_;
    std::vector<Level> levels_;  // by rank; none is empty
    std::deque<Line> lines_;
    std::vector<Line*> spare_lines_;  // emptied ones, which keep their memory
    std::priority_queue<Entry> heap_;
};

}  // namespace taskscope
