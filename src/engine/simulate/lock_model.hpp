// How locks lengthen strands in a replay. A trace has only the share of each strand for which it held a lock.
//
// A strand that holds a lock for most of its time takes it whole, in order of arrival. Others take it in many short
// turns, so they slow down once the strands that run together want more than all of its time.
#pragma once

#include <queue>

#include "trace/model/process.hpp"

namespace taskscope {

class LockModel {
public:
    explicit LockModel(const Process& process)
        : locks_(process.locks), states_(locks_.holds.empty() ? 0 : locks_.count) {}

    bool empty() const { return states_.empty(); }

    // For strands in the order of their starts.
    [[gnu::noinline]] Ns delay_ns(StrandId strand, Ns now_ns, Ns work_ns) {
        constexpr float kMostOfItsTime = 0.5F;
        for (; !demands_.empty() && demands_.top().until_ns <= now_ns; demands_.pop())
            states_[demands_.top().lock].demand -= demands_.top().share;
        Ns longest_ns = 0;
        for (const LockHold& hold : locks_.holds_in(strand)) {
            State& state = states_[hold.lock];
            Ns own_ns = std::max<Ns>(0, state.taken_until_ns - now_ns);
            if (hold.share > kMostOfItsTime) {
                state.taken_until_ns = now_ns + own_ns + scaled(work_ns, hold.share);
            } else {
                state.demand += hold.share;
                own_ns = std::max(own_ns, scaled(work_ns, std::max(0.0, state.demand - 1)));
                demands_.push({now_ns + own_ns + work_ns, hold.lock, hold.share});
            }
            longest_ns = std::max(longest_ns, own_ns);
        }
        return longest_ns;
    }

private:
    struct State {
        Ns taken_until_ns = 0;
        double demand = 0;
    };
    struct Demand {
        Ns until_ns;
        LockId lock;
        float share;

        bool operator<(const Demand& other) const { return until_ns > other.until_ns; }
    };

    const Locks& locks_;
    Column<LockId, State> states_;
    std::priority_queue<Demand> demands_;
};

}  // namespace taskscope
