#include "trace/import/otf2/blocking.hpp"

#include "base/text.hpp"

namespace taskscope::import::otf2 {

void Blocking::play(const ThreadEvent& event) {
    using enum ThreadEvent::Kind;
    if (event.kind == Acquire) acquire(event, event.number);
    if (event.kind == Release) release(event, event.number);
    if (event.kind == Enter) enter(event);
    if (event.kind == Leave) leave(event);
    if (!process_.threads_are_workers) return;
    if (event.kind == CreateThread) submit(event, creation_of(event));
    if (event.kind == BeginThread) {
        lanes_[{event.group, event.number}] = event.lane;
        if (Lane& lane = process_.lanes[event.lane]; !lane.creation && event.lane != 0)
            lane.creation = creation_of(event);
    }
    if (const auto known = event.kind == AwaitThread ? lanes_.find({event.group, event.number}) : lanes_.end();
        known != lanes_.end())
        end_wait(event, Act{.kind = Act::Kind::WaitForThread, .value = known->second});
}

TaskId Blocking::creation_of(const ThreadEvent& event) {
    TaskId& task = creations_[{event.group, event.number}];
    return task ? task : task = process_.add_task({});
}

TaskId Blocking::submit(const ThreadEvent& event, TaskId task) {
    if (std::exchange(process_.task(task).submit_ns, event.time_ns) == kNoTime)
        process_.lanes[event.lane].acts.push_back({.time_ns = event.time_ns, .task = task});
    return task;
}

void Blocking::enter(const ThreadEvent& event) {
    constexpr std::uint64_t kKnownByName = std::uint64_t{1} << 63;
    Thread& thread = threads_[event.lane];
    if (event.role == Role::LockRequest) {
        thread.asked_ns = event.time_ns;
        thread.asked_in = event.name;
    } else if (event.role == Role::LockedBlock) {
        const std::uint64_t key = kKnownByName | thread.asked_in.value;
        thread.blocks.push_back(thread.asked_ns != kNoTime ? std::optional(key) : std::nullopt);
        if (thread.asked_ns != kNoTime) acquire(event, key);
    }
    if (!process_.threads_are_workers) return;
    if (event.role == Role::Signal || event.role == Role::ThreadBarrier)
        last_signal_ = {event.time_ns, event.lane, submit(event, process_.add_task({}))};
    if (event.role == Role::ThreadJoin || event.role == Role::SignalWait || event.role == Role::ThreadBarrier)
        thread.waiting_since_ns = event.time_ns;
}

// The trace does not say which condition was signalled, so a wait is ended by the last signal within it.
void Blocking::leave(const ThreadEvent& event) {
    Thread& thread = threads_[event.lane];
    if (event.role == Role::LockRequest) thread.asked_ns = kNoTime;
    if (event.role == Role::LockedBlock && !thread.blocks.empty()) {
        if (const std::optional<std::uint64_t> key = thread.blocks.back()) release(event, *key);
        thread.blocks.pop_back();
    }
    if (thread.waiting_since_ns == kNoTime || event.role < Role::ThreadJoin || event.role == Role::Signal) return;
    const bool signalled = last_signal_.time_ns >= thread.waiting_since_ns &&
                           (last_signal_.lane != event.lane || event.role == Role::ThreadBarrier);
    end_wait(event, signalled && event.role != Role::ThreadJoin
                        ? std::optional(Act{.kind = Act::Kind::WaitFor, .task = last_signal_.task})
                        : std::nullopt);
}

// Without a waker, the thread itself submits what it waited for as the wait ends, and so is not ready before.
void Blocking::end_wait(const ThreadEvent& event, std::optional<Act> awaited) {
    Pile<Act>& acts = process_.lanes[event.lane].acts;
    const Ns since_ns = std::exchange(threads_[event.lane].waiting_since_ns, kNoTime);
    acts.push_back({since_ns != kNoTime ? since_ns : event.time_ns, Act::Kind::BeginWait,
                    static_cast<std::uint8_t>(WaitKind::Tasks)});
    const Act target =
        awaited ? *awaited : Act{.kind = Act::Kind::WaitFor, .task = submit(event, process_.add_task({}))};
    acts.push_back(target).time_ns = event.time_ns;
    acts.push_back({event.time_ns, Act::Kind::EndWait});
}

void Blocking::acquire(const ThreadEvent& event, std::uint64_t key) {
    Thread& thread = threads_[event.lane];
    Lock& lock = locks_[key];
    const Ns asked_ns = std::exchange(thread.asked_ns, kNoTime);
    if (lock.holder == event.lane && lock.depth++ > 0) return;
    if (!lock.name) {
        // A directive's name has its place, and a function's does not tell one lock from another.
        const std::string& place = draft_.names[thread.asked_in].name;
        lock.name = asked_ns != kNoTime && contains(place, "@") ? thread.asked_in
                                                                : draft_.name(fmt::format("lock {}", key & 0xFFFFFFFF));
    }
    if (asked_ns != kNoTime && (lock.holder || lock.released_ns > asked_ns))
        process_.lanes[event.lane].acts.push_back(
            {event.time_ns, Act::Kind::AcquireLock, 0, {}, lock.name, key, asked_ns});
    lock = {lock.name, event.lane, 1, lock.released_ns};
    acquired_ns_[{event.lane, key}] = event.time_ns;
}

// The next holder's event may have come first.
void Blocking::release(const ThreadEvent& event, std::uint64_t key) {
    const auto own = acquired_ns_.find({event.lane, key});
    Lock& lock = locks_[key];
    if (own == acquired_ns_.end() || (lock.holder == event.lane && --lock.depth > 0)) return;
    if (lock.holder == event.lane) lock.holder.reset();
    lock.released_ns = event.time_ns;
    process_.lanes[event.lane].acts.push_back(
        {event.time_ns, Act::Kind::ReleaseLock, 0, {}, lock.name, key, own->second});
    acquired_ns_.erase(own);
}

}  // namespace taskscope::import::otf2
