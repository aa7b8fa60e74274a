// From the model's strands, states, regions and transfers to slices.
#include "present/export/common/contents.hpp"

namespace taskscope::exporting {
namespace {

Interval shifted(const Interval& interval, Ns offset_ns) {
    return {interval.begin_ns + offset_ns, interval.end_ns + offset_ns};
}

}  // namespace

// None for what is not worth a slice.
NameId Contents::name_of_strand(const ProcessContents& process, TaskId task) const {
    const TaskTable& tasks = process.process.tasks;
    const LabelNames& of_label = label_names_[process.index][tasks.kernel[task]];
    switch (tasks.kind[task]) {
        case TaskKind::Explicit:
            if (tasks.counted(task)) return of_label.kernel;
            return tasks.has(task, task_flag::kFinished) ? of_label.cut : of_label.unfinished;
        case TaskKind::Member: return of_label.parallel_region;
        case TaskKind::Callback: return of_label.callback;
        case TaskKind::Helper: return activities_[Cause::Runtime];
        case TaskKind::Thread: return ran_tasks_[process.index] ? activities_[Cause::Serial] : NameId();
        default: return activities_[Cause::Unknown];
    }
}

Generator<Slice> Contents::strand_slices(const Track& track) const {
    const ProcessContents& process = processes[track.process];
    const TaskTable& tasks = process.process.tasks;
    const StrandTable& strands = process.process.strands;
    const IdRange<StrandId> own = process.process.threads[track.thread].strands;
    const auto waits_after = [&](StrandId strand) {
        return std::ranges::any_of(process.process.waits_after(strand),
                                   [](const Wait& wait) { return wait.kind != WaitKind::GroupBegin; });
    };
    Slice slice;
    for (StrandId first = own.first; first != own.last;) {
        StrandId last = first;
        while (last + 1 != own.last && strands.next[last] == last + 1 &&
               strands.end_ns[last] == strands.begin_ns[last + 1] && !(process.keeps_waits && waits_after(last)))
            last = last + 1;
        const TaskId task = strands.task[first];
        slice = {shifted({strands.begin_ns[first], strands.end_ns[last]}, process.offset_ns),
                 name_of_strand(process, task)};
        slice.strands = {first, last + 1};
        if (tasks.counted(task)) {
            slice.kind = SliceKind::Task;
            slice.task = task;
            slice.starts_task = tasks.first_strand[task] == first;
            slice.ends_task = tasks.last_strand[task] == last;
        }
        if (slice.name &&
            (slice.interval.duration_ns() > 0 || slice.starts_task || slice.ends_task || process.keeps_waits))
            co_yield slice;
        slice = {{slice.interval.end_ns, slice.interval.end_ns + strands.runtime_after_ns(last)},
                 activities_[Cause::Runtime]};
        if (slice.interval.duration_ns() > 0) co_yield slice;
        first = last + 1;
    }
}

Generator<Slice> Contents::thread_slices(const Track& track) const {
    const ProcessContents& process = processes[track.process];
    Generator<Slice> strands = strand_slices(track);
    const Slice* strand = strands.next();
    Slice slice;
    Ns free_ns = 0;
    for (const State& state : process.process.threads[track.thread].states) {
        slice = {shifted(state.interval, process.offset_ns), activities_[cause_of(state.kind)]};
        for (; strand != nullptr && strand->interval.begin_ns <= slice.interval.begin_ns; strand = strands.next()) {
            free_ns = strand->interval.end_ns;
            co_yield *strand;
        }
        slice.interval.begin_ns = std::max(slice.interval.begin_ns, free_ns);
        if (strand != nullptr) slice.interval.end_ns = std::min(slice.interval.end_ns, strand->interval.begin_ns);
        if (slice.interval.duration_ns() > 0) co_yield slice;
    }
    for (; strand != nullptr; strand = strands.next()) co_yield *strand;
}

Generator<Slice> Contents::with_waits(const Track& track) const {
    const Interval life = shifted(track.worker->lifetime, processes[track.process].offset_ns);
    Slice wait{life, wait_};
    for (const Slice& slice : thread_slices(track)) {
        wait.interval.end_ns = std::min(slice.interval.begin_ns, life.end_ns);
        if (wait.interval.duration_ns() > 0) co_yield wait;
        wait.interval.begin_ns = std::max(life.begin_ns, slice.interval.end_ns);
        co_yield slice;
    }
    wait.interval.end_ns = life.end_ns;
    if (wait.interval.duration_ns() > 0) co_yield wait;
}

Generator<Slice> Contents::region_slices(const Track& track) const {
    const ProcessContents& process = processes[track.process];
    Slice slice{.kind = SliceKind::Region};
    for (const Region& region : process.process.threads[track.thread].regions) {
        slice.interval = shifted(region.interval, process.offset_ns);
        slice.name = label_names_[process.index][region.name].region;
        slice.region = &region;
        co_yield slice;
    }
}

Generator<Slice> Contents::transfer_slices(const Track& track) const {
    const ProcessContents& process = processes[track.process];
    Slice slice{.name = transfer_, .kind = SliceKind::Transfer};
    for (const std::uint32_t row : track.transfers) {
        slice.transfer = &process.process.transfers[row];
        slice.interval = shifted(slice.transfer->interval, process.offset_ns);
        co_yield slice;
    }
}

Generator<Slice> Contents::slices_of(const Track& track) const {
    if (track.kind == Track::Kind::Thread) return track.shows_waits ? with_waits(track) : thread_slices(track);
    return track.kind == Track::Kind::Regions ? region_slices(track) : transfer_slices(track);
}

}  // namespace taskscope::exporting
