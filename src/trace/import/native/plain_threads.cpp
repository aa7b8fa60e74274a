#include "trace/import/native/plain_threads.hpp"

#include <fmt/core.h>
#include <map>
#include <numeric>

#include "base/parallel.hpp"
#include "inproc/wire/message_records.hpp"
#include "trace/import/native/record_scan.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope::native {

using wire::ThreadAct;

struct PlainThreads::Event {
    ThreadAct act;
    std::uint32_t thread;
    std::uint64_t object;
    Interval interval;  // a wait that never ended has kNever
    TaskId task;        // submitted when it begins, if another thread waited for that
    bool used_up = false;
};

struct PlainThreads::Stream {
    std::vector<Event> signals;
    std::vector<Event> waits;  // in order, and apart
    Interval life{kNever, kNever};
    std::uint64_t handle = 0;
    std::uint64_t birth = 0;
    bool has_other_records = false;
    bool has_runtime = false;

    bool is_followed() const { return life.begin_ns != kNever; }
};

namespace {

using ThreadEventRow = PlainThreads::Event;
using FollowedStream = PlainThreads::Stream;

// A cancellation or a longjmp leaves a wait without an end, and a signal handler may wait within another.
void settle_waits(FollowedStream& stream) {
    constexpr Ns kShortestSpinNs = 20'000;
    std::vector<ThreadEventRow> waits = std::exchange(stream.waits, {});
    std::stable_sort(waits.begin(), waits.end(),
                     [](const auto& a, const auto& b) { return a.interval.begin_ns < b.interval.begin_ns; });
    for (std::size_t i = 0; i < waits.size(); ++i) {
        ThreadEventRow wait = waits[i];
        const Ns next_ns = i + 1 < waits.size() ? waits[i + 1].interval.begin_ns : stream.life.end_ns;
        if (next_ns == wait.interval.begin_ns || wait.act == ThreadAct::Nothing) continue;
        if (wait.interval.end_ns == kNever) wait.act = ThreadAct::AwaitOutside;
        if (wait.interval.end_ns == kNever) wait.interval.end_ns = next_ns;
        const bool nested = !stream.waits.empty() && wait.interval.begin_ns < stream.waits.back().interval.end_ns;
        if (nested || wait.interval.duration_ns() < (wait.act == ThreadAct::Spin ? kShortestSpinNs : 0)) continue;
        stream.waits.push_back(wait);
    }
}

void add_event(const wire::ThreadEvent& event, std::uint32_t thread, const Clock& clock, FollowedStream& stream) {
    const Ns begin_ns = clock.time_ns(event.begin);
    if (event.act == ThreadAct::Start && !stream.is_followed()) {
        stream.life.begin_ns = begin_ns;
        stream.handle = event.object;
        stream.birth = event.end;
    } else if (event.act < ThreadAct::Start && begin_ns >= stream.life.begin_ns) {
        const ThreadEventRow row{
            event.act, thread, event.object, {begin_ns, event.end != 0 ? clock.time_ns(event.end) : kNever}};
        (event.act <= ThreadAct::WakeAll ? stream.signals : stream.waits).push_back(row);
    }
}

FollowedStream read_followed(const FrameFile& file, const Metadata& metadata, const StreamPart& part,
                             std::uint32_t thread, bool runtime_is_known) {
    FollowedStream stream;
    for (const OpenRecord& open : part.prelude) stream.has_other_records |= open.type != wire::RecordType::ThreadBegin;
    scan_records(file, part.frames, [&](const wire::Record& record, wire::Tick tick) {
        using enum wire::RecordType;
        stream.has_other_records |= !comes_with_any_thread(record);
        stream.has_runtime |= wire::creates_task(record.type) || record.type == WorkerBegin ||
                              record.type == TaskBegin || record.type == wire::message::kRank;
        if (record.type == ThreadEnd) stream.life.end_ns = metadata.clock.time_ns(tick);
        if (const auto event = wire::extension<wire::ThreadEvent>(record))
            add_event(*event, thread, metadata.clock, stream);
        return !stream.has_runtime && !(runtime_is_known && stream.has_other_records);
    });
    settle_waits(stream);
    return stream;
}

// Finds what ended each wait.
class WakeMatcher {
public:
    using Step = ThreadScript::Step;

    WakeMatcher(std::vector<FollowedStream>& streams, std::span<ThreadBuilder* const> threads, TaskId first_task,
                std::vector<ThreadScript>& scripts)
        : streams_(streams), threads_(threads), next_task_(first_task), scripts_(scripts) {}

    // Returns the control task that stands for each thread's creation.
    std::vector<TaskId> match() {
        std::vector<ThreadEventRow*> waits;
        for (std::uint32_t thread = 0; thread < streams_.size(); ++thread) {
            FollowedStream& stream = streams_[thread];
            if (stream.is_followed()) by_handle_[{stream.handle, stream.life.begin_ns}] = thread;
            for (ThreadEventRow& signal : stream.signals) {
                if (signal.act == ThreadAct::Create) births_[signal.object] = &signal;
                if (signal.act != ThreadAct::Create) wakes_.push_back(&signal);
            }
            for (ThreadEventRow& wait : stream.waits) waits.push_back(&wait);
        }
        std::vector<TaskId> creations;
        for (const FollowedStream& stream : streams_) {
            const auto birth = births_.find(stream.birth);
            const bool known = birth != births_.end() && birth->second->interval.begin_ns <= stream.life.begin_ns;
            creations.push_back(known && stream.is_followed() ? task_at(*birth->second) : TaskId());
        }
        std::sort(wakes_.begin(), wakes_.end(), by_object_and_time);
        std::sort(waits.begin(), waits.end(), by_object_and_time);
        std::vector<TaskId> awaited(waits.size());
        match_barriers(waits, awaited);
        by_begin_.assign(waits.begin(), waits.end());
        std::sort(by_begin_.begin(), by_begin_.end(),
                  [](const auto* a, const auto* b) { return a->interval.begin_ns < b->interval.begin_ns; });
        // Whoever woke first had the first signal.
        std::vector<std::size_t> order(waits.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](auto a, auto b) { return waits[a]->interval.end_ns < waits[b]->interval.end_ns; });
        for (const std::size_t i : order) add_wait(*waits[i], awaited[i] ? awaited[i] : waker_of(*waits[i]));
        return creations;
    }

    TaskId next_task() const { return next_task_; }

private:
    static bool by_object_and_time(const ThreadEventRow* a, const ThreadEventRow* b) {
        return std::pair(a->object, a->interval.begin_ns) < std::pair(b->object, b->interval.begin_ns);
    }

    TaskId submit(std::uint32_t thread, Ns time_ns) {
        scripts_[thread].steps.push_back({time_ns, Step::Kind::Submit, next_task_});
        return std::exchange(next_task_, next_task_ + 1);
    }

    TaskId task_at(ThreadEventRow& event) {
        return event.task ? event.task : event.task = submit(event.thread, event.interval.begin_ns);
    }

    // Without a waker, the thread itself submits what it waited for as the wait ends, and so is not ready before.
    void add_wait(const ThreadEventRow& wait, TaskId awaited) {
        std::vector<Step>& steps = scripts_[wait.thread].steps;
        steps.push_back({wait.interval.begin_ns, Step::Kind::BeginWait});
        if (wait.interval.end_ns == kNever) return;
        if (!awaited) awaited = submit(wait.thread, wait.interval.end_ns);
        steps.push_back({wait.interval.end_ns, Step::Kind::EndWait, awaited});
    }

    // A round ends with the last arrival before any of its threads has left.
    void match_barriers(std::span<ThreadEventRow* const> waits, std::vector<TaskId>& awaited) {
        for (std::size_t first = 0, last = 0; first < waits.size(); first = last) {
            const auto belongs = [&](const ThreadEventRow& wait) {
                return wait.act == ThreadAct::Barrier && wait.object == waits[first]->object;
            };
            last = first + 1;
            if (!belongs(*waits[first])) continue;
            for (Ns left_ns = waits[first]->interval.end_ns;
                 last < waits.size() && belongs(*waits[last]) && waits[last]->interval.begin_ns <= left_ns; ++last)
                left_ns = std::min(left_ns, waits[last]->interval.end_ns);
            if (last == first + 1) continue;
            const TaskId complete = task_at(*waits[last - 1]);
            for (std::size_t i = first; i < last; ++i) {
                awaited[i] = complete;
                if (i + 1 < last) threads_.front()->facts().depends.push_back({complete, task_at(*waits[i])});
            }
        }
    }

    TaskId waker_of(const ThreadEventRow& wait) {
        if (wait.interval.end_ns == kNever) return {};
        switch (wait.act) {
            case ThreadAct::AwaitSignal: return signaller_of(wait);
            case ThreadAct::Join: return joined_by(wait);
            case ThreadAct::Spin: return likely_end_of_spin(wait);
            default: return {};
        }
    }

    TaskId signaller_of(const ThreadEventRow& wait) {
        constexpr int kMostTries = 1024;
        auto wake = std::lower_bound(wakes_.begin(), wakes_.end(), &wait, by_object_and_time);
        ThreadEventRow* found = nullptr;
        for (int tries = 0; tries < kMostTries && wake != wakes_.end() && (*wake)->object == wait.object &&
                            (*wake)->interval.begin_ns <= wait.interval.end_ns;
             ++wake, ++tries) {
            if ((*wake)->thread == wait.thread) continue;
            found = *wake;
            if (!std::exchange(found->used_up, found->act == ThreadAct::WakeOne)) break;
        }
        return found != nullptr ? task_at(*found) : TaskId();
    }

    // A handle is used again once its thread has been joined.
    TaskId joined_by(const ThreadEventRow& wait) const {
        for (auto later = by_handle_.upper_bound({wait.object, wait.interval.end_ns}); later != by_handle_.begin();) {
            const auto& [start, thread] = *--later;
            if (start.first != wait.object) break;
            if (streams_[thread].life.end_ns <= wait.interval.end_ns) return threads_[thread]->facts().thread.own_task;
        }
        return {};
    }

    bool runs_at(std::uint32_t thread, Ns time_ns) const {
        const FollowedStream& stream = streams_[thread];
        const auto wait = std::partition_point(stream.waits.begin(), stream.waits.end(),
                                               [&](const auto& w) { return w.interval.end_ns < time_ns; });
        return stream.life.contains(time_ns) && (wait == stream.waits.end() || wait->interval.begin_ns > time_ns);
    }

    // The store that ends a spin cannot be seen. A pool's thread gets its work from its creator, which in turn spins
    // until the last of them has nothing left to do.
    TaskId likely_end_of_spin(const ThreadEventRow& spin) {
        const Ns end_ns = spin.interval.end_ns;
        const auto birth = births_.find(streams_[spin.thread].birth);
        if (birth != births_.end() && runs_at(birth->second->thread, end_ns))
            return submit(birth->second->thread, end_ns - 1);
        const auto later = std::partition_point(by_begin_.begin(), by_begin_.end(),
                                                [&](const auto* wait) { return wait->interval.begin_ns < end_ns; });
        if (later == by_begin_.begin() || (*(later - 1))->thread == spin.thread) return {};
        return task_at(**(later - 1));
    }

    std::vector<FollowedStream>& streams_;
    std::span<ThreadBuilder* const> threads_;
    TaskId next_task_;
    std::vector<ThreadScript>& scripts_;
    std::map<std::uint64_t, ThreadEventRow*> births_;
    std::map<std::pair<std::uint64_t, Ns>, std::uint32_t> by_handle_;
    std::vector<ThreadEventRow*> wakes_;
    std::vector<ThreadEventRow*> by_begin_;  // all waits
};

}  // namespace

PlainThreads::PlainThreads() = default;
PlainThreads::~PlainThreads() = default;

void PlainThreads::read(const FrameFile& file, const Metadata& metadata, const Process& process, Stretch& stretch) {
    if (!announces(file, wire::kFollowsThreads)) return;
    const bool ruled_out = !process.runtimes.empty() || metadata.selective || stretch.after || stretch.until;
    std::vector<Stream> streams(stretch.parts.size());
    parallel_for(streams.size(), [&](std::size_t i) {
        streams[i] = read_followed(file, metadata, stretch.parts[i], static_cast<std::uint32_t>(i), ruled_out);
    });
    if (!ruled_out && std::ranges::none_of(streams, &Stream::has_runtime)) {
        if (std::ranges::any_of(streams, &Stream::is_followed)) streams_ = std::move(streams);
        return;
    }
    std::vector<StreamPart> kept;
    for (std::size_t i = 0; i < streams.size(); ++i) {
        if (streams[i].has_other_records || !streams[i].is_followed()) kept.push_back(std::move(stretch.parts[i]));
    }
    stretch.parts = std::move(kept);
}

void PlainThreads::write_scripts(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads) {
    if (streams_.empty()) return;
    using Step = ThreadScript::Step;
    scripts_.resize(streams_.size());
    const TaskId first(builder.process().tasks.size());
    WakeMatcher matcher(streams_, threads, first, scripts_);
    creations_ = matcher.match();
    builder.add_tasks(matcher.next_task().value - first.value);
    std::uint32_t workers = 0;
    for (std::size_t i = 0; i < scripts_.size(); ++i) {
        if (!streams_[i].is_followed()) continue;
        std::vector<Step>& steps = scripts_[i].steps;
        scripts_[i].worker = workers++;
        steps.insert(steps.begin(), {streams_[i].life.begin_ns, Step::Kind::BecomeWorker});
        scripts_[i].sort();
    }
    streams_ = {};
}

void PlainThreads::finish(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads) const {
    if (!scripts_.empty()) declare_plain_threads(builder, threads, creations_);
}

void demote_threads_beside_runtimes(Trace& trace) {
    const auto has_runtime = [](const Process& process) {
        return !threads_are_workers(process) && (!process.runtimes.empty() || process.worker_count() > 0);
    };
    if (std::ranges::none_of(trace.processes, has_runtime)) return;
    for (Process& process : trace.processes) {
        if (!threads_are_workers(process)) continue;
        process.runtimes.clear();
        for (Thread& thread : process.threads) thread.worker.reset();
    }
}

}  // namespace taskscope::native
