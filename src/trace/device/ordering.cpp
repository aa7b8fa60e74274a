// Goes through the host's calls in their order. An edge is kept only where the times bear it out.
#include <utility>

#include "base/text.hpp"
#include "trace/device/graph_shapes.hpp"
#include "trace/device/stream_order.hpp"

namespace taskscope::device {
namespace {

// The driver takes a copy from pageable memory up to this size into its queue, and returns.
constexpr std::uint64_t kLargestQueuedCopy = 64 << 10;
// A launch blocks once about twice as many operations are unfinished.
constexpr std::size_t kLongQueue = 512;
constexpr Ns kLongestFreeLaunchNs = 30'000;

class Orderer {
public:
    Orderer(const Log& log, const Column<LabelId, Label>& labels, Schedule& schedule)
        : log_(log), labels_(labels), schedule_(schedule), operations_(schedule.operations), streams_(log, schedule) {
        for (const Activity& activity : log) shapes_.add(activity);
        by_end_.assign(operations_.size(), OperationId());
        for (const OperationId id : operations_.ids()) by_end_[id.value] = id;
        std::ranges::stable_sort(by_end_, {}, [&](OperationId id) { return end_of(id); });
    }

    void order() {
        for (const Lane& lane : schedule_.lanes) {
            for (std::size_t i = 1; i < lane.operations.size(); ++i)
                operations_[lane.operations[i]].predecessors.push_back(lane.operations[i - 1]);
        }
        for (auto first = log_.begin(), last = first; first != log_.end(); first = last) {
            last = std::find_if(first + 1, log_.end(), [&](const Activity& next) {
                return next.correlation != first->correlation || next.correlation == 0;
            });
            follow({first, last});
        }
        if (schedule_.stream_waits.count > 0) schedule_.untold_waits = 0;
    }

private:
    struct Host {
        std::optional<Ns> polling_since_ns;
        OperationId last_launched;
        std::map<std::uint32_t, std::size_t> awaited;  // of each context's operations, so many
    };

    Ns end_of(OperationId id) const { return operations_[id].interval().end_ns; }

    // All that shares one correlation.
    void follow(std::span<const Activity> step) {
        HostCall call{step.front().kind == ActivityKind::Call ? &step.front() : nullptr};
        const auto count = static_cast<std::size_t>(std::ranges::count_if(step, &Activity::is_operation));
        call.launched = {next_, next_ + count};
        const Activity* sync = nullptr;
        const Activity* graph_launch = nullptr;
        for (const Activity& activity : step) {
            if (activity.kind == ActivityKind::EventRecord) streams_.record(activity);
            if (activity.kind == ActivityKind::StreamWait) streams_.make_wait(activity, schedule_.stream_waits);
            if (activity.kind >= ActivityKind::EventSync && activity.kind <= ActivityKind::ContextSync)
                sync = &activity;
            if (activity.kind == ActivityKind::GraphLaunch) graph_launch = &activity;
        }
        if (count > 0) launch(call, graph_launch);
        if (call.activity != nullptr) {
            count > 0 ? wait_in_launch(call) : wait_in_call(call, sync);
            schedule_.calls.push_back(std::move(call));
        }
        next_ = next_ + count;
    }

    void add_edge(OperationId from, OperationId to) {
        const Interval& before = operations_[from].interval();
        const Interval& after = operations_[to].interval();
        if (operations_[from].lane != operations_[to].lane && before.end_ns <= after.begin_ns + kDeviceClockErrorNs &&
            std::pair(before.begin_ns, from) < std::pair(after.begin_ns, to))
            operations_[to].predecessors.push_back(from);
    }

    void launch(const HostCall& call, const Activity* graph_launch) {
        std::vector<const Activity*> activities;
        for (const OperationId id : call.launched) activities.push_back(operations_[id].activity);
        const bool is_graph = graph_launch != nullptr || activities.front()->object != 0 ||
                              (call.activity != nullptr && contains(labels_[call.activity->name].name, "GraphLaunch"));
        const StreamKey stream = graph_launch != nullptr ? graph_launch->stream : activities.front()->stream;
        const Operations before = streams_.enter(stream);
        const auto inner = is_graph ? shapes_.edges_among(activities) : std::vector<std::vector<std::size_t>>();
        std::set<OperationId> last;
        for (const OperationId id : call.launched) {
            const std::size_t place = id.value - call.launched.first.value;
            const auto within = inner.empty() ? std::span<const std::size_t>() : inner[place];
            for (const std::size_t other : within) {
                add_edge(call.launched.first + other, id);
                last.erase(call.launched.first + other);
            }
            for (const OperationId other : within.empty() ? std::span(before) : std::span<const OperationId>())
                add_edge(other, id);
            operations_[id].in_graph = is_graph;
            infer_edge(id, call);
            last.insert(id);
            by_context_[operations_[id].activity->stream.context].push_back(id);
        }
        streams_.set_tail(stream, {last.begin(), last.end()});
    }

    // Of those launched before `limit`, the one that ended last within the interval.
    OperationId last_to_end(const Interval& interval, OperationId limit) const {
        constexpr int kMostTries = 64;
        auto after = std::ranges::upper_bound(by_end_, interval.end_ns, {}, [&](OperationId id) { return end_of(id); });
        for (int tries = 0; tries < kMostTries && after != by_end_.begin() && end_of(*--after) >= interval.begin_ns;
             ++tries) {
            if (*after < limit) return *after;
        }
        return {};
    }

    // One that was long ready, and began just as another ended, waited for that one: for an event that the trace lacks,
    // or for room on the device.
    void infer_edge(OperationId id, const HostCall& call) {
        constexpr Ns kLongestLatencyInGraphNs = 10'000;
        Operation& own = operations_[id];
        Ns ready_ns = call.activity != nullptr ? call.activity->interval.end_ns : 0;
        for (const OperationId other : own.predecessors) ready_ns = std::max(ready_ns, end_of(other));
        const Ns begin_ns = own.interval().begin_ns;
        if (begin_ns - ready_ns <= (own.in_graph ? kLongestLatencyInGraphNs : kLongestDeviceLatencyNs)) return;
        const OperationId likely =
            last_to_end({std::max(ready_ns + 1, begin_ns - kLongestDeviceLatencyNs), begin_ns}, id);
        const std::size_t known = own.predecessors.size();
        if (likely) add_edge(likely, id);
        schedule_.inferred_edges += own.predecessors.size() - known;
    }

    HostWait wait_for(Operations awaited, const Interval& within) const {
        std::erase_if(awaited, [&](OperationId id) { return end_of(id) > within.end_ns + kDeviceClockErrorNs; });
        streams_.reduce(awaited);
        Ns end_ns = within.begin_ns;
        for (const OperationId id : awaited) end_ns = std::max(end_ns, end_of(id));
        return {{within.begin_ns, std::min(end_ns, within.end_ns)}, std::move(awaited)};
    }

    static bool blocks(const Activity& copy, std::string_view call) {
        if (copy.kind != ActivityKind::Copy || copy.direction == Direction::OnDevice) return false;
        return !contains(call, "Async") ||
               (copy.pageable && (copy.direction == Direction::ToHost || copy.bytes > kLargestQueuedCopy));
    }

    void wait_in_launch(HostCall& call) {
        Host& host = hosts_[call.activity->thread];
        host.polling_since_ns.reset();
        host.last_launched = call.launched.last - 1;
        const Interval& whole = call.activity->interval;
        const Operation& first = operations_[call.launched.first];
        const Ns launched_ns = std::clamp(first.interval().begin_ns, whole.begin_ns, whole.end_ns);
        call.kind = DeviceCallKind::Launch;
        if (!first.in_graph && first.interval().begin_ns <= whole.end_ns &&
            blocks(*first.activity, labels_[call.activity->name].name)) {
            call.kind = DeviceCallKind::BlockingCopy;
            Operations earlier = first.predecessors;
            std::erase_if(earlier, [&](OperationId id) { return id >= next_; });
            call.before = wait_for(std::move(earlier), {whole.begin_ns, launched_ns});
            const Ns last_ns =
                std::clamp(operations_[host.last_launched].interval().begin_ns, launched_ns, whole.end_ns);
            call.after = wait_for({host.last_launched}, {last_ns, whole.end_ns});
        } else if (whole.duration_ns() > kLongestFreeLaunchNs) {
            const auto ended =
                std::ranges::upper_bound(by_end_, whole.begin_ns, {}, [&](OperationId id) { return end_of(id); });
            if (next_.value < static_cast<std::size_t>(ended - by_end_.begin()) + kLongQueue) return;
            if (const OperationId made_room = last_to_end({whole.begin_ns, launched_ns}, next_))
                call.before = wait_for({made_room}, {whole.begin_ns, launched_ns});
        }
    }

    // What this thread has not yet waited for as a whole, and had ended by then.
    Operations all_work(Host& host, std::optional<std::uint32_t> context, Ns until_ns) const {
        Operations all;
        for (const auto& [number, launched] : by_context_) {
            if (context && number != *context) continue;
            std::size_t& awaited = host.awaited[number];
            for (; awaited < launched.size() && end_of(launched[awaited]) <= until_ns + kDeviceClockErrorNs; ++awaited)
                all.push_back(launched[awaited]);
        }
        return all;
    }

    Operations awaited_in(const HostCall& call, const Activity* sync, Host& host) const {
        const std::string& name = labels_[call.activity->name].name;
        const Interval& whole = call.activity->interval;
        if (sync != nullptr && sync->kind == ActivityKind::ContextSync)
            return all_work(host, sync->stream.context, whole.end_ns);
        if (sync != nullptr && sync->kind == ActivityKind::StreamSync) return streams_.tail_of(sync->stream);
        if (const Operations* recorded = sync != nullptr ? streams_.recording_of(*sync) : nullptr) return *recorded;
        const bool frees = contains(name, "Free") && !contains(name, "Async");
        if (frees || contains(name, "DeviceSynchronize") || contains(name, "CtxSynchronize") ||
            contains(name, "ThreadSynchronize"))
            return all_work(host, std::nullopt, whole.end_ns);
        if (!contains(name, "Synchronize")) return {};
        const OperationId ended = last_to_end(whole, next_);
        const OperationId likely = ended ? ended : host.last_launched;
        return likely ? Operations{likely} : Operations();
    }

    // A query is a wait only at the end of a row of them that failed. One that does not say what it asked about
    // goes on with the row.
    void wait_in_call(HostCall& call, const Activity* sync) {
        const std::string& name = labels_[call.activity->name].name;
        Interval whole = call.activity->interval;
        Host& host = hosts_[call.activity->thread];
        const std::optional<Ns> polling_since_ns = std::exchange(host.polling_since_ns, std::nullopt);
        Operations awaited = awaited_in(call, sync, host);
        schedule_.untold_waits += contains(name, "StreamWaitEvent") ? 1U : 0U;
        if (contains(name, "Query")) {
            if (sync == nullptr) host.polling_since_ns = polling_since_ns;
            if (std::ranges::any_of(awaited, [&](OperationId id) { return end_of(id) > whole.end_ns; }))
                host.polling_since_ns = polling_since_ns.value_or(whole.begin_ns);
            if (host.polling_since_ns || !polling_since_ns) return;
            whole.begin_ns = std::min(whole.begin_ns, *polling_since_ns);
        }
        call.before = wait_for(std::move(awaited), whole);
        if (contains(name, "Synchronize") || contains(name, "Query")) call.kind = DeviceCallKind::Synchronisation;
    }

    const Log& log_;
    const Column<LabelId, Label>& labels_;
    Schedule& schedule_;
    Column<OperationId, Operation>& operations_;
    StreamOrder streams_;
    GraphShapes shapes_;
    Operations by_end_;
    std::map<std::uint32_t, Operations> by_context_;  // those launched so far
    std::map<ThreadId, Host> hosts_;
    OperationId next_{0};
};

}  // namespace

void order_operations(const Log& log, const Column<LabelId, Label>& labels, Schedule& schedule) {
    Orderer(log, labels, schedule).order();
}

}  // namespace taskscope::device
