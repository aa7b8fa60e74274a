#include "present/export/common/events.hpp"

#include <queue>

namespace taskscope::exporting {
namespace {

// A window may have cut a region's parent away, so depth alone does not tell.
bool encloses(const Slice& outer, const Slice& inner) {
    return outer.region != nullptr && outer.region->depth < inner.region->depth &&
           inner.interval.end_ns <= outer.interval.end_ns;
}

Events slice_events(const Contents& contents, const Track& track) {
    Generator<Slice> slices = contents.slices_of(track);
    std::vector<Slice> open;
    Event event{.process = track.process, .track = &track};
    while (true) {
        const Slice* slice = slices.next();
        for (; !open.empty() && (slice == nullptr || !encloses(open.back(), *slice)); open.pop_back()) {
            event.kind = Event::Kind::End;
            event.slice = open.back();
            event.time_ns = event.slice.interval.end_ns;
            co_yield event;
        }
        if (slice == nullptr) break;
        event.kind = Event::Kind::Begin;
        event.slice = open.emplace_back(*slice);
        event.time_ns = slice->interval.begin_ns;
        co_yield event;
    }
}

Events message_events(const Contents& contents, const Track& track) {
    Event event{.process = track.process, .track = &track};
    for (const DeliveryEnd& end : track.message_ends) {
        const Delivery& message = contents.messages[end.message];
        event.kind = end.receives ? Event::Kind::Receive : Event::Kind::Send;
        event.time_ns = end.receives ? message.receive_ns : message.send_ns;
        event.index = end.message;
        co_yield event;
    }
}

}  // namespace

Events events_of(const Contents& contents, const Track& track) {
    return track.kind == Track::Kind::Messages ? message_events(contents, track) : slice_events(contents, track);
}

Events collectives_of(const Contents& contents, const ProcessContents& process) {
    if (!process.message_track) co_return;
    const BigVector<Collective>& collectives = process.process.communication.collectives;
    std::vector<std::tuple<Ns, std::size_t, Event::Kind>> edges;
    for (std::size_t i = 0; i < collectives.size(); ++i) {
        const Collective& own = collectives[i];
        if (own.outside || own.completed_ns == kUnobserved) continue;
        const Ns begin_ns = std::clamp<Ns>(own.posted_ns, 0, process.process.duration_ns);
        edges.emplace_back(begin_ns, i, Event::Kind::EnterCollective);
        edges.emplace_back(std::clamp(own.completed_ns, begin_ns, process.process.duration_ns), i,
                           Event::Kind::LeaveCollective);
    }
    std::ranges::sort(edges);
    Event event{.process = process.index, .track = &contents.tracks[*process.message_track]};
    for (const auto& edge : edges) {
        std::tie(event.time_ns, event.index, event.kind) = edge;
        event.time_ns += process.offset_ns;
        co_yield event;
    }
}

Events submissions_of(const Contents& contents, const ProcessContents& process) {
    Event event{.kind = Event::Kind::Submit, .process = process.index};
    for (const TaskId task : process.tasks()) {
        const std::optional<Ns> time_ns = process.submit_ns(task);
        if (!time_ns) continue;
        const StrandId creator = process.process.tasks.creator[task];
        event.time_ns = *time_ns;
        event.track = creator ? &contents.tracks[process.track_of_thread[process.process.thread_of(creator)]] : nullptr;
        event.slice = {.name = contents.kernel_name(process, task), .kind = SliceKind::Task, .task = task};
        co_yield event;
    }
}

Events in_order(std::vector<Events> sources) {
    using Head = std::pair<Ns, std::size_t>;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    std::vector<const Event*> current(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if ((current[i] = sources[i].next()) != nullptr) heads.emplace(current[i]->time_ns, i);
    }
    while (!heads.empty()) {
        const std::size_t i = heads.top().second;
        heads.pop();
        do {
            co_yield *current[i];
            current[i] = sources[i].next();
        } while (current[i] != nullptr && (heads.empty() || Head(current[i]->time_ns, i) < heads.top()));
        if (current[i] != nullptr) heads.emplace(current[i]->time_ns, i);
    }
}

Events all_events(const Contents& contents, std::vector<Events> others) {
    for (const Track& track : contents.tracks) others.push_back(events_of(contents, track));
    return in_order(std::move(others));
}

}  // namespace taskscope::exporting
