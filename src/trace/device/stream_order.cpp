#include "trace/device/stream_order.hpp"

namespace taskscope::device {

StreamOrder::StreamOrder(const Log& log, const Schedule& schedule) : schedule_(schedule) {
    for (const Activity& activity : log) {
        if (activity.kind == ActivityKind::BlockingStream) streams_[activity.stream].blocking = true;
        if (activity.kind == ActivityKind::LegacyStream)
            contexts_[activity.stream.context].legacy = activity.stream.stream;
    }
    for (const Lane& lane : schedule.lanes) streams_[lane.stream].has_work = true;
}

void StreamOrder::reduce(Operations& operations) const {
    const auto lane_of = [&](OperationId id) { return schedule_.operations[id].lane; };
    std::ranges::sort(operations, std::greater(), [&](OperationId id) {
        return std::tuple(lane_of(id), schedule_.operations[id].interval().begin_ns, id);
    });
    const auto share_a_lane = [&](OperationId a, OperationId b) { return lane_of(a) == lane_of(b); };
    operations.erase(std::unique(operations.begin(), operations.end(), share_a_lane), operations.end());
}

Operations StreamOrder::tail_of(const StreamKey& stream) const {
    Operations tail;
    const auto add = [&](std::uint32_t number) {
        const auto found = streams_.find({stream.context, number});
        if (found != streams_.end()) tail.insert(tail.end(), found->second.tail.begin(), found->second.tail.end());
        return found != streams_.end() && found->second.blocking;
    };
    const bool blocking = add(stream.stream);
    const auto context = contexts_.find(stream.context);
    if (context == contexts_.end()) return tail;
    const auto& [legacy, used] = context->second;
    if (legacy == stream.stream) {
        for (const std::uint32_t other : used) add(other);
    } else if (legacy && blocking && !used.contains(stream.stream)) {
        add(*legacy);
    }
    reduce(tail);
    return tail;
}

const Operations& StreamOrder::enter(const StreamKey& stream) {
    Operations tail = tail_of(stream);
    Stream& own = streams_[stream];
    Context& context = contexts_[stream.context];
    if (context.legacy == stream.stream) {
        context.used.clear();
    } else if (own.blocking) {
        context.used.insert(stream.stream);
    }
    return own.tail = std::move(tail);
}

void StreamOrder::set_tail(const StreamKey& stream, Operations tail) {
    reduce(tail);
    streams_[stream].tail = std::move(tail);
}

void StreamOrder::record(const Activity& event) {
    if (event.object != 0) recordings_[event.object] = {event.stream, enter(event.stream)};
}

const Operations* StreamOrder::recording_of(const Activity& wait) const {
    const auto found = recordings_.find(wait.object);
    return found != recordings_.end() ? &found->second.tail : nullptr;
}

bool StreamOrder::has_work(const StreamKey& stream) const {
    const auto found = streams_.find(stream);
    return found != streams_.end() && found->second.has_work;
}

void StreamOrder::make_wait(const Activity& wait, StreamWaits& counts) {
    ++counts.count;
    const auto found = recordings_.find(wait.object);
    if (found == recordings_.end()) return;
    const Recording& recording = found->second;
    ++counts.understood;
    counts.joining += recording.stream != wait.stream && has_work(recording.stream) && has_work(wait.stream) ? 1U : 0U;
    Operations tail = enter(wait.stream);
    tail.insert(tail.end(), recording.tail.begin(), recording.tail.end());
    set_tail(wait.stream, std::move(tail));
}

}  // namespace taskscope::device
