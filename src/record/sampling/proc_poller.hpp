// Where perf_event_open is forbidden: the totals that /proc keeps of each thread, read now and then.
#pragma once

#include <map>

#include "record/sampling/sample_store.hpp"

namespace taskscope::sampling {

class ProcPoller {
public:
    explicit ProcPoller(SampleStore& store);

    // With all its descendants.
    void follow(int pid) { roots_.push_back(pid); }
    // It seldom does anything, so that it costs little however many threads there are.
    void poll_if_due();
    void settle(std::optional<int> pid);

private:
    struct Account {
        Ns time_ns = 0;
        Ns on_core_ns = 0;
        Ns queued_ns = 0;
        std::int64_t user_ticks = 0;
        std::int64_t system_ticks = 0;
        std::int64_t faults = 0;
        std::string name;
    };
    struct Polled {
        int pid = 0;
        Ns born_ns = 0;
        Account last;
        Ns user_ns = 0;     // of its time on a core, as far as it has been stored
        Ns blocked_ns = 0;  // likewise
    };

    static std::optional<Account> read_account(const std::string& directory);
    void poll();
    void poll_process(int pid, std::vector<int>& children);
    void update(Task task, Account now);
    void end_life(int tid, const Polled& thread);

    SampleStore& store_;
    std::vector<int> roots_;
    std::map<int, Polled> threads_;
    Ns began_ns_;
    Ns polled_ns_;
    Ns due_ns_ = 0;
};

}  // namespace taskscope::sampling
