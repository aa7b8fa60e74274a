// Watches the threads of the program from outside. Nothing of it runs in the program, and no signal reaches it.
#pragma once

#include "record/sampling/proc_poller.hpp"
#include "record/sampling/thread_tracker.hpp"

namespace taskscope::sampling {

class Sampler {
public:
    // It must exist before the program starts. It falls back on /proc where the kernel refuses more.
    Sampler(bool stacks, bool cleans_up_after_python);

    wire::SamplingMethod method() const;
    // Why it had to fall back and what would help, to follow "because"; empty if it did not.
    const std::string& refusal() const { return refusal_; }
    SampleStore& store() { return store_; }
    CodeMap& code() { return code_; }

    void follow(int pid);
    void add_wakers(std::vector<pollfd>& wakers) const;
    // Moves what the kernel has into the store.
    void collect();
    // Likewise, and ends the lives of that process's threads, or of all.
    void settle(std::optional<int> pid);
    // When the process last called exec, if that is known.
    std::optional<Ns> image_began_ns(int pid) const;
    // An estimate of the processor time that sampling has cost it since this was last asked.
    Ns take_cost_ns(int pid);

private:
    SampleStore store_;
    CodeMap code_;
    std::optional<PerfEvents> events_;
    std::optional<ThreadTracker> tracker_;
    std::optional<ProcPoller> poller_;
    std::string refusal_;
};

}  // namespace taskscope::sampling
