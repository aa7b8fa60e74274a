// Threads and processes that follow one another. Nothing recorded says that one waited for another, but a script or a
// pool starts the next when one has ended. So each takes the place of the one that ended last before it, if that is
// still free.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

class Succession {
public:
    // An empty life takes no part.
    explicit Succession(std::span<const Interval> lives = {});

    std::optional<std::size_t> predecessor(std::size_t index) const { return predecessors_[index]; }
    // Those that follow each other have the same: the index of the first.
    std::size_t lane(std::size_t index) const { return lanes_[index]; }

    // The largest sum of `value_of(index)` along a lane.
    template <typename ValueOf>
    Ns longest(ValueOf value_of) const {
        std::vector<Ns> sums(lanes_.size() + 1);
        for (std::size_t i = 0; i < lanes_.size(); ++i) sums[lanes_[i]] += value_of(i);
        return *std::max_element(sums.begin(), sums.end());
    }

private:
    std::vector<std::optional<std::size_t>> predecessors_;
    std::vector<std::size_t> lanes_;
};

// Of the processes with workers that one `run` recorded, unless they are ranks.
Succession succession_of_processes(const Trace& trace);
// Of the program's own threads, other than the main one, that ran tasks or parallel regions.
Succession succession_of_threads(const Process& process);

// A runtime replaces its threads when a team changes its size, or has a new master. Each new one becomes the worker
// that a finished one was.
void reuse_workers(Process& process);

}  // namespace taskscope
