#include "engine/analysis/device_time.hpp"

#include <map>

namespace taskscope {
namespace {

class DeviceSweep {
public:
    DeviceSweep(const Process& process, const StrandGraph* graph, std::uint32_t device)
        : process_(process), graph_(graph), time_{device} {}

    DeviceTime sweep(const std::vector<const DeviceOperation*>& operations) && {
        std::vector<std::pair<Interval, const DeviceOperation*>> by_begin;
        by_begin.reserve(operations.size());
        for (const DeviceOperation* own : operations) by_begin.emplace_back(interval_of(process_, *own), own);
        std::ranges::stable_sort(by_begin, {}, [](const auto& entry) { return entry.first.begin_ns; });
        for (const auto& [interval, own] : by_begin) {
            pass_busy_time(interval.begin_ns);
            if (now_ns_ < interval.begin_ns) explain_gap(*own, own == by_begin.front().second);
            Ns& until_ns = busy_until_ns_[cause_of(own->kind)];
            until_ns = std::max(until_ns, interval.end_ns);
        }
        pass_busy_time(process_.duration_ns);
        const auto main = std::ranges::find_if(process_.threads, &Thread::main);
        pass_idle_time(process_.duration_ns, Cause::Serial,
                       main != process_.threads.end()
                           ? ThreadId(static_cast<std::size_t>(main - process_.threads.begin()))
                           : ThreadId());
        return std::move(time_);
    }

private:
    void add(Ns until_ns, Cause cause, bool idle, ThreadId host) {
        if (until_ns <= now_ns_) return;
        time_.total[cause] += until_ns - now_ns_;
        time_.idle[cause] += idle ? until_ns - now_ns_ : 0;
        BigVector<DeviceStretch>& all = time_.stretches;
        if (all.empty() || std::tie(all.back().cause, all.back().idle, all.back().host) != std::tie(cause, idle, host))
            all.push_back({{now_ns_, now_ns_}, cause, idle, host});
        all.back().interval.end_ns = now_ns_ = until_ns;
    }

    // A kernel hides communication, and that a copy.
    void pass_busy_time(Ns until_ns) {
        for (const Cause cause : {Cause::Executing, Cause::Communication, Cause::Transfer})
            add(std::min(until_ns, busy_until_ns_[cause]), cause, false, {});
    }

    void pass_idle_time(Ns until_ns, Cause cause, ThreadId host = {}) {
        add(until_ns, graph_ != nullptr ? cause : Cause::Unknown, true, graph_ != nullptr ? host : ThreadId());
    }

    // Had the host not been held, it would have been ahead by that long. So the hold is to blame for as much after it.
    void explain_host(ThreadId host, Ns until_ns) {
        const Devices& devices = process_.devices;
        const Ns idle_since_ns = now_ns_;
        Ns held_ns = 0;
        Cause hold = Cause::Submission;
        const auto pass_own_code = [&](Ns end_ns) {
            const Ns blamed_ns = std::clamp<Ns>(end_ns - now_ns_, 0, held_ns);
            held_ns -= blamed_ns;
            pass_idle_time(now_ns_ + blamed_ns, hold);
            pass_idle_time(end_ns, Cause::Submission, host);
        };
        for (DeviceCallId id = devices.first_call_after(host, now_ns_ - 1); id.value < devices.calls.size();
             id = id + 1) {
            const DeviceCall& call = devices.calls[id];
            if (call.thread != host || call.interval.begin_ns >= until_ns) break;
            if (call.kind != DeviceCallKind::Synchronisation && call.kind != DeviceCallKind::BlockingCopy) continue;
            pass_own_code(call.interval.begin_ns);
            const Cause cause = call.kind == DeviceCallKind::Synchronisation ? Cause::Synchronisation : Cause::Transfer;
            pass_idle_time(std::min(until_ns, call.interval.end_ns), cause);
            if (call.interval.begin_ns >= idle_since_ns) continue;
            held_ns = idle_since_ns - call.interval.begin_ns;
            hold = cause;
        }
        pass_own_code(until_ns);
    }

    void explain_gap(const DeviceOperation& next, bool is_first) {
        const Ns begin_ns = process_.begin_ns(next.task);
        const Ns launched_ns = std::min(begin_ns, process_.tasks.submit_ns[next.task]);
        if (next.call) {
            const ThreadId host = process_.devices.calls[next.call].thread;
            is_first ? pass_idle_time(launched_ns, Cause::Serial, host) : explain_host(host, launched_ns);
        }
        if (graph_ != nullptr)
            pass_idle_time(std::min(begin_ns, graph_->ready_ns[graph_->start[next.task]]), Cause::Dependencies);
        pass_idle_time(begin_ns, begin_ns - now_ns_ <= kLongestDeviceLatencyNs ? Cause::Runtime : Cause::Unknown);
    }

    const Process& process_;
    const StrandGraph* graph_;
    DeviceTime time_;
    PerCause<Ns> busy_until_ns_;
    Ns now_ns_ = 0;
};

}  // namespace

std::vector<DeviceTime> account_for_devices(const Process& process, const StrandGraph* graph) {
    std::map<std::uint32_t, std::vector<const DeviceOperation*>> by_device;
    for (const DeviceOperation& operation : process.devices.operations)
        by_device[device_of(process, operation)].push_back(&operation);
    std::vector<DeviceTime> times;
    times.reserve(by_device.size());
    for (const auto& [device, operations] : by_device)
        times.push_back(DeviceSweep(process, graph, device).sweep(operations));
    return times;
}

}  // namespace taskscope
