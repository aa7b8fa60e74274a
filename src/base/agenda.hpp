// Events in order of time, for loops in which taking one usually adds one: the two then cost a single pass down a heap.
#pragma once

#include <cstdint>
#include <vector>

namespace taskscope {

class Agenda {
public:
    struct Event {
        std::uint64_t time;
        std::uint64_t detail;  // the lowest goes first among equals
    };

    bool empty() const { return heap_.size() == (top_taken_ ? 1U : 0U); }

    void add(const Event& event) {
        const Key key = Key{event.time} << 64 | event.detail;
        if (top_taken_) return replace_top(key);
        std::size_t hole = heap_.size();
        heap_.push_back(key);
        for (; hole > 0 && key < heap_[(hole - 1) / 2]; hole = (hole - 1) / 2) heap_[hole] = heap_[(hole - 1) / 2];
        heap_[hole] = key;
    }

    Event take() {
        if (top_taken_) {
            const Key last = heap_.back();
            heap_.pop_back();
            replace_top(last);
        }
        top_taken_ = true;
        return {static_cast<std::uint64_t>(heap_.front() >> 64), static_cast<std::uint64_t>(heap_.front())};
    }

private:
    using Key = unsigned __int128;  // compared without a branch

    void replace_top(Key key) {
        top_taken_ = false;
        std::size_t hole = 0;
        for (std::size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
            if (child + 1 < heap_.size()) child += heap_[child + 1] < heap_[child] ? 1 : 0;
            if (key <= heap_[child]) break;
            heap_[hole] = heap_[child];
            hole = child;
        }
        heap_[hole] = key;
    }

    std::vector<Key> heap_;
    bool top_taken_ = false;
};

}  // namespace taskscope
