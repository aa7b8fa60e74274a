#include "record/sampling/thread_tracker.hpp"

#include <unistd.h>

namespace taskscope::sampling {

ThreadTracker::CoreTimes ThreadTracker::Core::until(Ns now_ns) const {
    const Ns held_ns = std::max<Ns>(0, now_ns - since_ns);
    return {earlier.program_ns + (occupant == Occupant::Program ? held_ns : 0),
            earlier.our_ns + (occupant == Occupant::Us ? held_ns : 0)};
}

void ThreadTracker::Core::pass_to(Occupant next, Ns now_ns) {
    if (occupant == Occupant::Program) left_by_program_ns = now_ns;
    earlier = until(now_ns);
    occupant = next;
    since_ns = now_ns;
}

ThreadTracker::ThreadTracker(SampleStore& store, CodeMap& code, const PerfEvents& events, bool cleans_up_after_python)
    : store_(store),
      code_(code),
      tick_ns_(events.tick_ns()),
      cleans_up_after_python_(cleans_up_after_python),
      own_pid_(getpid()),
      cores_(events.core_count()) {}

ThreadTracker::Tracked& ThreadTracker::thread_of(const Event& event) {
    const auto [known, added] = threads_.try_emplace(event.task.tid);
    if (added) {
        known->second = {.task = event.task, .born_ns = event.time_ns, .since_ns = event.time_ns};
        ++images_[event.task.pid].threads;
    }
    return known->second;
}

void ThreadTracker::advance(Tracked& thread, Ns now_ns, bool at_tick) {
    const Interval passed{thread.since_ns, std::max(now_ns, thread.since_ns)};
    thread.since_ns = passed.end_ns;
    Ns from_ns = passed.begin_ns;
    const auto add_absence = [&](SampleKind kind, Ns length_ns) {
        const Ns to_ns = std::min(from_ns + length_ns, passed.end_ns);
        store_.add_absence(thread.task, kind, {std::exchange(from_ns, to_ns), to_ns}, thread.remainders);
    };
    if (thread.state == State::Blocked) add_absence(SampleKind::Blocked, passed.duration_ns());
    if (thread.state == State::Preempted) {
        const CoreTimes times = cores_[thread.core].until(now_ns);
        add_absence(SampleKind::PreemptedByUs, std::max<Ns>(0, times.our_ns - thread.core_at_preemption.our_ns));
        add_absence(SampleKind::PreemptedByProgram,
                    std::max<Ns>(0, times.program_ns - thread.core_at_preemption.program_ns));
        add_absence(SampleKind::PreemptedByOthers, passed.duration_ns());
        thread.core_at_preemption = times;
    }
    if (thread.state != State::Running) return;
    Ns& unreported_ns = thread.since_tick_ns[thread.core];
    unreported_ns += passed.duration_ns() - (at_tick ? tick_ns_ : 0);
    // A tick may come a little early or late.
    const Ns missed = std::max<Ns>(0, (unreported_ns + (at_tick ? tick_ns_ / 2 : -tick_ns_ / 4)) / tick_ns_);
    unreported_ns -= missed * tick_ns_;
    for (Ns i = 1; i <= missed; ++i) {
        const Ns time_ns = passed.begin_ns + scaled(passed.duration_ns(), ratio(i, missed + 1));
        if (const auto amount = store_.weigh(thread.task, SampleKind::System, tick_ns_, thread.remainders))
            store_.add(thread.task.pid, {thread.task.tid, SampleKind::System, {time_ns, time_ns}, *amount});
    }
}

void ThreadTracker::resume(Tracked& thread, const Event& event) {
    if (thread.state == State::Running && thread.core == event.core) return;
    Core& core = cores_[event.core];
    // A new thread has waited for whoever had this core last.
    constexpr Ns kSwitchNs = 20'000;
    if (thread.state == State::New) {
        const bool follows_program = event.time_ns - core.left_by_program_ns < kSwitchNs;
        store_.add_absence(thread.task,
                           follows_program ? SampleKind::PreemptedByProgram : SampleKind::PreemptedByOthers,
                           {thread.since_ns, event.time_ns}, thread.remainders);
    }
    advance(thread, event.time_ns);
    core.pass_to(Occupant::Program, event.time_ns);
    thread.state = State::Running;
    thread.core = event.core;
}

void ThreadTracker::add_sample(Tracked& thread, const Event& event, SampleKind kind, std::int64_t amount) {
    const std::optional<std::int64_t> weight = store_.weigh(thread.task, kind, amount, thread.remainders);
    if (!weight) return;
    store_.add(event.task.pid, {event.task.tid,
                                kind,
                                {event.time_ns, event.time_ns},
                                *weight,
                                code_.site_at(event.task.pid, event.address, event.stack.get())});
}

void ThreadTracker::end_life(Tracked& thread, Ns now_ns) {
    advance(thread, now_ns);
    store_.add(thread.task.pid, Life{thread.task.tid, {thread.born_ns, thread.since_ns}, thread.name});
    thread.born_ns = thread.since_ns;
}

void ThreadTracker::note_exit(const Event& event) {
    cores_[event.core].pass_to(Occupant::Other, event.time_ns);
    const auto known = threads_.find(event.task.tid);
    if (known == threads_.end()) return;
    const int pid = known->second.task.pid;
    end_life(known->second, event.time_ns);
    threads_.erase(known);
    if (--images_[pid].threads > 0) return;
    code_.forget(pid);
    if (cleans_up_after_python_) PythonFrames::remove_list(pid);
}

// Any thread may have come and gone on that core meanwhile.
void ThreadTracker::note_loss(const Event& event) {
    store_.add_loss({std::min(event.lost_since_ns, event.time_ns), event.time_ns});
    for (auto& [tid, thread] : threads_) {
        advance(thread, event.lost_since_ns);
        thread.state = State::Unknown;
    }
    for (Core& core : cores_) core.pass_to(Occupant::Other, event.time_ns);
}

void ThreadTracker::apply(const Event& event) {
    using enum Event::Type;
    if (event.type == Lost) return note_loss(event);
    if (event.type == Exited) return note_exit(event);
    if (event.task.pid == own_pid_) {
        if (event.type == Resumed || event.type == Preempted || event.type == Blocked)
            cores_[event.core].pass_to(event.type == Resumed ? Occupant::Us : Occupant::Other, event.time_ns);
        return;
    }
    if (event.task.tid <= 0 || event.parent.pid == own_pid_) return;
    Tracked& thread = thread_of(event);
    switch (event.type) {
        case Born:
            thread.state = State::New;
            if (const auto parent = threads_.find(event.parent.tid); parent != threads_.end())
                thread.name = parent->second.name;
            if (event.task.pid != event.parent.pid) code_.inherit(event.task.pid, event.parent.pid);
            return;
        case Exec:
            if (thread.born_ns < event.time_ns) end_life(thread, event.time_ns);
            images_[event.task.pid].began_ns = event.time_ns;
            code_.forget(event.task.pid);
            resume(thread, event);
            [[fallthrough]];
        case Named: thread.name = event.name; return;
        case Mapped: return code_.map(event.task.pid, *event.mapping);
        default: resume(thread, event);
    }
    if (event.type == Faults) add_sample(thread, event, SampleKind::Faults, PerfEvents::kFaultsPerEvent);
    if (event.type == Tick) {
        advance(thread, event.time_ns, true);
        add_sample(thread, event, SampleKind::User, tick_ns_);
    }
    if (event.type == Preempted || event.type == Blocked) {
        advance(thread, event.time_ns);
        cores_[event.core].pass_to(Occupant::Other, event.time_ns);
        ++images_[thread.task.pid].switches;
        thread.core_at_preemption = cores_[event.core].earlier;
        thread.state = event.type == Preempted ? State::Preempted : State::Blocked;
    }
}

void ThreadTracker::settle(std::optional<int> pid, Ns now_ns) {
    for (auto& [tid, thread] : threads_) {
        if (thread.task.pid == pid.value_or(thread.task.pid)) end_life(thread, now_ns);
    }
}

Ns ThreadTracker::image_began_ns(int pid) const {
    const auto image = images_.find(pid);
    return image != images_.end() ? image->second.began_ns : 0;
}

}  // namespace taskscope::sampling
