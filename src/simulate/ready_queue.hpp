// One queue of ready strands: in order of arrival, or by rank if it is ranked.
#pragma once

#include <deque>
#include <queue>

#include "model/tasks.hpp"

namespace taskscope {

class ReadyQueue {
public:
    enum class End : std::uint8_t { Oldest, Newest };

    explicit ReadyQueue(bool ranked) : ranked_(ranked) {}

    // The highest rank goes first; equals go in order of arrival.
    void push(StrandId strand, std::int64_t rank) {
        if (ranked_) return heap_.push({rank, --arrivals_, strand});
        list_.push_back(strand);
    }

    std::size_t size() const { return ranked_ ? heap_.size() : list_.size(); }

    StrandId peek(End end) const {
        if (ranked_) return heap_.top().strand;
        return end == End::Oldest ? list_.front() : list_.back();
    }

    void pop(End end) {
        if (ranked_) return heap_.pop();
        end == End::Oldest ? list_.pop_front() : list_.pop_back();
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

    bool ranked_;
    std::uint32_t arrivals_ = 0;
    std::deque<StrandId> list_;
    std::priority_queue<Entry> heap_;
};

}  // namespace taskscope
