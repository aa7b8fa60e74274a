// Looks at the processes of a trace that is being written, again and again.
#pragma once

#include "trace/import/native/activity.hpp"
#include "trace/import/native/follower.hpp"

namespace taskscope::native {

class ActivityReader {
public:
    // A trace directory, or one file of one. Throws InputError.
    explicit ActivityReader(std::string path);

    // For each process that has started, what it did since the last call.
    std::vector<Activity> read();

private:
    struct Followed {
        Follower follower;
        Ns seen_until_ns = 0;
        std::map<std::uint32_t, live::WorkerTotals> workers;
        std::map<std::string, Activity::Kernel> kernels;

        Activity read();
    };

    std::string path_;
    std::map<std::string, Followed> processes_;
};

}  // namespace taskscope::native
