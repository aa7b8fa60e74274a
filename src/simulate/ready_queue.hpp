// One queue of ready strands: in order of arrival, or by rank if it is ranked.
#pragma once

#include <deque>
#include <map>
#include <queue>

#include "model/tasks.hpp"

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
        auto level = levels_.lower_bound(rank);
        if (level == levels_.end() || level->first != rank) level = add_level(level, rank);
        level->second.strands.push_back(strand);
    }

    std::size_t size() const { return size_; }

    StrandId peek(End end) const {
        if (ranks_ == Ranks::Many) return heap_.top().strand;
        if (ranks_ == Ranks::Few) return levels_.begin()->second.strands[levels_.begin()->second.taken];
        return end == End::Oldest ? list_.front() : list_.back();
    }

    void pop(End end) {
        --size_;
        if (ranks_ == Ranks::Many) return heap_.pop();
        if (ranks_ == Ranks::None) return end == End::Oldest ? list_.pop_front() : list_.pop_back();
        Level& top = levels_.begin()->second;
        if (++top.taken < top.strands.size()) return;
        top.strands.clear();
        top.taken = 0;
        spare_levels_.push_back(levels_.extract(levels_.begin()));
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
    struct Level {
        std::vector<StrandId> strands;
        std::size_t taken;
    };

    using Levels = std::map<std::int64_t, Level, std::greater<>>;

    Levels::iterator add_level(Levels::iterator hint, std::int64_t rank) {
        if (spare_levels_.empty()) return levels_.emplace_hint(hint, rank, Level());
        spare_levels_.back().key() = rank;
        const auto level = levels_.insert(hint, std::move(spare_levels_.back()));
        spare_levels_.pop_back();
        return level;
    }

    Ranks ranks_;
    std::size_t size_ = 0;
    std::uint32_t arrivals_ = 0;
    std::deque<StrandId> list_;
    Levels levels_;
    std::vector<Levels::node_type> spare_levels_;  // emptied ones, which keep their memory
    std::priority_queue<Entry> heap_;
};

}  // namespace taskscope
