// Quantities over time: the program's counters, and the lengths of the runtime's queues.
#pragma once

#include "engine/query/open_trace.hpp"
#include "present/export/common/events.hpp"

namespace taskscope::exporting {

class Counters {
public:
    enum class Kind : std::uint8_t { Own, Submitted, Ready, OfWorker };

    struct Counter {
        Kind kind = Kind::Own;
        std::string name;
        std::size_t process = 0;
        const Track* worker = nullptr;  // set for a counter of one worker
    };

    // Without analyses, only the program's own. Both must outlive it.
    Counters(const Contents& contents, const OpenTrace* open);

    const std::vector<Counter>& all() const { return counters_; }
    // For formats in which a counter can only belong to a process.
    std::string full_name(std::size_t counter) const;
    // Sample events, whose index is one in `all()`.
    Events samples_of(const ProcessContents& process) const;
    std::vector<Events> samples() const;

private:
    struct Queue {
        std::size_t counter = 0;
        BigVector<Ns> joins_ns;
        BigVector<Ns> leaves_ns;

        void add(Ns join_ns, Ns leave_ns);
    };
    struct OfProcess {
        std::map<LabelId, std::size_t> own;
        std::deque<Queue> queues;
    };

    Queue& add_queue(Counter counter);
    void add_queues(const ProcessContents& process, const ProcessAnalysis& analysis);
    void add_workers_queues(const ProcessContents& contents);
    Events own_samples(const ProcessContents& process) const;
    static Events lengths(const Queue& queue, const ProcessContents& process);

    const Contents& contents_;
    std::vector<Counter> counters_;
    std::deque<OfProcess> processes_;
};

}  // namespace taskscope::exporting
