#include "record/sampling/sampler.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <fstream>
#include <system_error>

#include "inproc/wire/clock.hpp"

namespace taskscope::sampling {
namespace {

bool has_call_filter() { return prctl(PR_GET_SECCOMP) > 0; }

// A filter may answer the call by killing the caller.
bool survives_the_call() {
    int ends[2];
    if (!has_call_filter() || pipe2(ends, O_CLOEXEC) != 0) return true;
    const FileDescriptor reader(ends[0]);
    FileDescriptor writer(ends[1]);
    char sign = 0;
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        syscall(SYS_perf_event_open, nullptr, 0, 0, -1, 0);
        _exit(write(writer.get(), &sign, 1) == 1 ? 0 : 1);
    }
    writer = FileDescriptor();
    const bool survived = read(reader.get(), &sign, 1) == 1;
    if (child > 0) waitpid(child, nullptr, 0);
    return survived;
}

std::string explain_refusal(const std::system_error& error) {
    const int code = error.code().value();
    if (std::string_view(error.what()).starts_with("mmap"))
        return "there was no locked memory for the kernel's buffers; raise `ulimit -l` or kernel.perf_event_mlock_kb";
    if (code == EMFILE) return "sampling needs three file descriptors for each CPU; raise `ulimit -n`";
    int paranoia = 0;
    std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> paranoia;
    if ((code == EACCES || code == EPERM) && paranoia > 2) {
        return fmt::format(
            "kernel.perf_event_paranoid is {}, which forbids perf_event_open; "
            "`sudo sysctl kernel.perf_event_paranoid=2` allows it",
            paranoia);
    }
    if ((code == EACCES || code == EPERM || code == ENOSYS) && has_call_filter())
        return "a seccomp filter forbids perf_event_open; in a container, `--cap-add PERFMON` usually allows it";
    return fmt::format("the kernel refused to sample ({})", error.what());
}

}  // namespace

Sampler::Sampler(bool stacks, bool cleans_up_after_python) {
    try {
        if (!survives_the_call()) throw std::system_error(EPERM, std::generic_category(), "perf_event_open");
        tracker_.emplace(store_, code_, events_.emplace(stacks), cleans_up_after_python);
    } catch (const std::system_error& error) {
        refusal_ = explain_refusal(error);
        poller_.emplace(store_);
    }
}

wire::SamplingMethod Sampler::method() const {
    return events_ ? wire::SamplingMethod::Events : wire::SamplingMethod::Polling;
}

void Sampler::follow(int pid) {
    if (poller_) poller_->follow(pid);
}

void Sampler::add_wakers(std::vector<pollfd>& wakers) const {
    if (events_) events_->add_wakers(wakers);
}

void Sampler::collect() {
    if (poller_) poller_->poll_if_due();
    if (!events_ || !tracker_) return;
    events_->read([&tracker = *tracker_](const Event& event) { tracker.apply(event); });
}

void Sampler::settle(std::optional<int> pid) {
    const auto now_ns = static_cast<Ns>(wire::monotonic_ns());
    collect();
    if (poller_) poller_->settle(pid);
    if (tracker_) tracker_->settle(pid, now_ns);
}

// At each switch the kernel stops one timer, starts another and writes two events. Ticks cost a tenth of a percent.
Ns Sampler::take_cost_ns(int pid) {
    constexpr Ns kSwitchCostNs = 1700;
    return tracker_ ? kSwitchCostNs * static_cast<Ns>(tracker_->take_switches(pid)) : 0;
}

std::optional<Ns> Sampler::image_began_ns(int pid) const {
    return tracker_ ? std::optional(tracker_->image_began_ns(pid)) : std::nullopt;
}

}  // namespace taskscope::sampling
