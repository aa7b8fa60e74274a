#include "trace/model/thread_builder.hpp"

#include <fmt/core.h>
#include <array>

namespace taskscope {

TaskAttribute& attribute_column(TaskTable& tasks, Attribute attribute) {
    constexpr std::array kColumns{&TaskTable::priority, &TaskTable::iteration, &TaskTable::sequence, &TaskTable::flops,
                                  &TaskTable::pinned_worker};
    return tasks.*kColumns[static_cast<std::size_t>(attribute)];
}

void ThreadBuilder::begin_thread(std::uint32_t system_id, bool main) {
    if (begun_) return;
    begun_ = true;
    Thread& thread = facts_.thread;
    thread.system_id = system_id;
    thread.main = main;
    thread.lifetime.begin_ns = main ? 0 : now_ns_;
    tasks_.submit_ns.plain()[thread.own_task] = thread.lifetime.begin_ns;
    if (frames_.size() > 1 || facts_.strands.size() > 0) return;
    frames_.front().task = thread.own_task;
    resume();
    facts_.strands.begin_ns.plain().back() = thread.lifetime.begin_ns;
}

void ThreadBuilder::end_thread() { ended_ = true; }

void ThreadBuilder::begin_worker(Worker worker) {
    std::optional<Worker>& current = facts_.thread.worker;
    worker_open_ = true;
    if (current) return;
    worker.lifetime = {now_ns_, now_ns_};
    current = std::move(worker);
    if (frames_.size() > 1) return;
    pause();
    if (current->dedicated) {
        // Until now it was only starting up.
        const bool referred_to = !facts_.waits.empty() || !facts_.tag_waits.empty() || !facts_.releases.empty();
        if (facts_.strands.size() == 1 && !referred_to) facts_.strands.resize(0);
        frames_.front() = {FrameKind::Task, 0};
    }
    resume();
}

void ThreadBuilder::end_worker() {
    if (!facts_.thread.worker || !worker_open_) return;
    facts_.thread.worker->lifetime.end_ns = now_ns_;
    worker_open_ = false;
}

// On a dedicated worker, what happens between tasks (a callback, say) follows from the task before.
// What the runtime does in a wait follows from the task that it ran last there, as on a dedicated worker.
StrandId ThreadBuilder::latest_strand() {
    if (owner().task && frames_.back().kind != FrameKind::Wait) return owner().last_strand;
    return facts_.strands.size() > 0 ? StrandId(facts_.strands.size() - 1) : StrandId();
}

void ThreadBuilder::pause() {
    if (!running_) return;
    running_ = false;
    const Frame& top = frames_.back();
    if (top.kind == FrameKind::Task && top.task) {
        facts_.strands.end_ns.plain().back() = now_ns_;
        only_runtime_ = true;
    } else if ((top.kind == FrameKind::State || (top.kind == FrameKind::Task && frames_.size() > 1)) &&
               now_ns_ > paused_ns_) {
        add_state({paused_ns_, now_ns_}, top.state, top.site);
    }
}

void ThreadBuilder::add_state(const Interval& interval, StateKind kind, LabelId site) {
    if (kind != StateKind::Sleeping) return facts_.thread.states.push_back({interval, kind, site});
    BigVector<Sleep>& sleeps = facts_.thread.sleeps;
    if (sleeps.empty() || interval.end_ns - sleeps.back().interval.begin_ns > Sleep::kMergeWithinNs)
        sleeps.push_back({interval});
    sleeps.back().interval.end_ns = interval.end_ns;
    sleeps.back().asleep_ns += interval.duration_ns();
}

void ThreadBuilder::resume() {
    running_ = true;
    paused_ns_ = now_ns_;
    Frame& top = frames_.back();
    if (top.kind == FrameKind::Task && top.task) open_strand(top);
}

void ThreadBuilder::open_strand(Frame& frame) {
    StrandTable& strands = facts_.strands;
    const StrandId strand(strands.size());
    std::uint8_t flags = frame.alone ? strand_flag::kAlone : 0;
    if (frame.last_strand) {
        strands.next.plain()[frame.last_strand] = strand;
        if (only_runtime_ && frame.last_strand + 1 == strand)
            strands.flags[frame.last_strand] |= strand_flag::kRuntimeAfter;
    } else {
        flags |= strand_flag::kStartsRun;
    }
    strands.begin_ns.plain().push_back(now_ns_);
    strands.end_ns.plain().push_back(now_ns_);
    strands.task.push_back(frame.task);
    strands.next.plain().push_back({});
    strands.flags.push_back(flags);
    frame.last_strand = strand;
}

// An empty strand on each side of a wait inside the runtime keeps the waiting apart from the runtime's work.
void ThreadBuilder::mark_edge_of_runtime() {
    const auto is_runtime = [](const Frame& frame) { return frame.kind == FrameKind::Runtime; };
    const auto above_owner = frames_.begin() + static_cast<std::ptrdiff_t>(frames_.back().owner) + 1;
    if (above_owner == frames_.end() || !owner().task || !std::all_of(above_owner, frames_.end(), is_runtime)) return;
    open_strand(owner());
    only_runtime_ = true;
}

void ThreadBuilder::push(FrameKind kind) {
    pause();
    frames_.push_back({kind, kind == FrameKind::Task ? frames_.size() : frames_.back().owner});
    if (kind != FrameKind::Runtime) only_runtime_ = false;
}

void ThreadBuilder::note(AnomalyKind kind, std::string_view what) {
    facts_.health.anomalies.note(
        kind, what, [&] { return fmt::format("thread {} at {}", facts_.thread.system_id, format_instant(now_ns_)); });
}

void ThreadBuilder::note_backward_step() {
    ++facts_.health.backward_steps;
    note(AnomalyKind::BackwardStep, "records whose time is before the previous; moved to that time");
}

void ThreadBuilder::ignore_unmatched_end() {
    if (skipped_ns_ == kUnobserved) {
        ++facts_.health.unmatched_records;
        note(AnomalyKind::NeverBegun, "ends without a begin; ignored");
    } else if (running_ && paused_ns_ == skipped_ns_ && frames_.size() == 1 && now_ns_ > skipped_ns_) {
        // All along, the thread was inside something whose begin was left out.
        pause();
        if (frames_.front().task) facts_.strands.end_ns.plain().back() = skipped_ns_;
        add_state({skipped_ns_, now_ns_}, StateKind::Unknown);
        only_runtime_ = false;
        resume();
    }
}

bool ThreadBuilder::pop(FrameKind kind) {
    if (frames_.back().launched) return false;
    if (frames_.size() == 1 || frames_.back().kind != kind) {
        ignore_unmatched_end();
        return false;
    }
    pause();
    frames_.pop_back();
    return true;
}

void ThreadBuilder::add_row(TaskId task, LabelId kernel, TaskKind kind, std::uint8_t flags) {
    tasks_.kind[task] = kind;
    tasks_.flags[task] = flags;
    tasks_.kernel.plain()[task] = kernel;
    tasks_.submit_ns.plain()[task] = now_ns_;
    if (facts_.submitted.empty() || facts_.submitted.back().last != task) facts_.submitted.push_back({task, task});
    facts_.submitted.back().last = task + 1;
}

void ThreadBuilder::submit(TaskId task, LabelId kernel, TaskKind kind, std::uint8_t flags) {
    add_row(task, kernel, kind, flags);
    const StrandId creator = latest_strand();
    tasks_.creator.plain()[task] = creator;
    if (creator) tasks_.parent.plain()[task] = owner().task ? owner().task : facts_.strands.task[creator];
    last_submitted_ = task;
    if (marked_iteration_) set(Attribute::Iteration, *marked_iteration_);
    if (marked_sequence_) set(Attribute::Sequence, *marked_sequence_);
    if (frames_.back().kind != FrameKind::Task) return;
    pause();
    resume();
}

void ThreadBuilder::mark(Attribute attribute, std::optional<std::int64_t> value) {
    (attribute == Attribute::Iteration ? marked_iteration_ : marked_sequence_) = value;
    facts_.measurements.marked = true;
}

void ThreadBuilder::become_worker() {
    const std::uint32_t id = facts_.thread.system_id;
    if (!facts_.thread.worker) begin_worker({.id = id, .name = fmt::format("thread {}", id)});
}

void ThreadBuilder::launch_task(TaskId task) {
    become_worker();
    if (!task) return;
    if (frames_.back().owner != 0) {
        in_flight_[task] = facts_.overlapping.size();
        return facts_.overlapping.push_back({task, {now_ns_, kNever}});
    }
    pause();
    frames_.resize(1);
    begin_task(task);
    frames_.back().launched = true;
}

void ThreadBuilder::complete_task(TaskId task) {
    if (!task) return;
    if (const auto flying = in_flight_.find(task); flying != in_flight_.end()) {
        facts_.overlapping[flying->second].interval.end_ns = now_ns_;
        in_flight_.erase(flying);
        last_ended_ = task;
    } else if (owner().launched && owner().task == task) {
        leave_task(true);
    } else {
        ignore_unmatched_end();
    }
}

void ThreadBuilder::begin_task(TaskId task) {
    if (!task || task != last_submitted_ || tasks_.kind[task] != TaskKind::Callback) become_worker();
    if (!task && !unrecorded_tasks_expected_)
        facts_.health.note_gap(now_ns_, "a task ran whose submission is not in the trace");
    push(FrameKind::Task);
    frames_.back().task = task;
    resume();
}

void ThreadBuilder::begin_part(TaskId task, TaskId whole) {
    add_row(task, LabelId(0), TaskKind::Missing, task_flag::kPart);
    tasks_.parent.plain()[task] = whole;
    begin_task(task);
}

void ThreadBuilder::leave_task(bool finished) {
    const std::size_t depth = frames_.back().owner;
    last_ended_ = depth != 0 && finished ? frames_[depth].task : TaskId();
    if (depth == 0) return ignore_unmatched_end();
    pause();
    const StrandId last = frames_[depth].last_strand;
    if (finished && last) facts_.strands.flags[last] |= strand_flag::kEndsTask;
    frames_.resize(depth);
    only_runtime_ = false;
    resume();
}

void ThreadBuilder::release(TaskId task) {
    last_ended_ = task;
    const StrandId strand = latest_strand();
    if (!task || !strand) return;
    facts_.releases.push_back({strand, task});
    if (frames_.back().kind != FrameKind::Task) return;
    pause();
    resume();
}

void ThreadBuilder::mark_alone() {
    owner().alone = true;
    if (const StrandId strand = owner().last_strand) facts_.strands.flags[strand] |= strand_flag::kAlone;
}

// What the thread does while a launched task runs takes no time from that task.
void ThreadBuilder::enter_runtime() {
    if (!frames_.back().launched) push(FrameKind::Runtime);
}

void ThreadBuilder::leave_runtime() {
    if (pop(FrameKind::Runtime)) resume();
}

void ThreadBuilder::begin_wait(WaitKind kind) {
    pause();
    mark_edge_of_runtime();
    push(FrameKind::Wait);
    if (kind == WaitKind::Barrier) owner().alone = false;
    if (const StrandId before = owner().last_strand) {
        facts_.waits.push_back({before, kind, kind == WaitKind::Team ? last_submitted_ : TaskId()});
    }
}

void ThreadBuilder::wait_for(TaskId task) {
    if (task && owner().last_strand && frames_.back().kind == FrameKind::Wait) {
        facts_.waits.push_back({owner().last_strand, WaitKind::Tasks, task});
    }
}

void ThreadBuilder::wait_for(Tag tag) {
    if (owner().last_strand && frames_.back().kind == FrameKind::Wait)
        facts_.tag_waits.push_back({tag, owner().last_strand});
}

void ThreadBuilder::wait_for_sequence(std::int64_t sequence) {
    if (owner().last_strand && frames_.back().kind == FrameKind::Wait)
        facts_.sequence_waits.push_back({sequence, owner().last_strand});
}

void ThreadBuilder::end_wait() {
    if (!pop(FrameKind::Wait)) return;
    mark_edge_of_runtime();
    resume();
}

void ThreadBuilder::begin_group() {
    if (const StrandId during = owner().last_strand) facts_.waits.push_back({during, WaitKind::GroupBegin, {}});
}

void ThreadBuilder::begin_state(StateKind kind) {
    if (frames_.back().launched) return;
    push(FrameKind::State);
    frames_.back().state = kind;
    resume();
}

void ThreadBuilder::end_state() {
    if (pop(FrameKind::State)) resume();
}

void ThreadBuilder::cut_last_region() {
    BigVector<Region>& regions = facts_.thread.regions;
    if (!regions.empty()) regions.back().interval.end_ns = std::min(regions.back().interval.end_ns, now_ns_);
}

void ThreadBuilder::add_innermost_region(LabelId name, Ns end_ns) {
    begin_region(name);
    facts_.thread.regions.back().interval.end_ns = std::max(now_ns_, end_ns);
    open_regions_.pop_back();
}

void ThreadBuilder::begin_region(LabelId name) {
    cut_last_region();
    BigVector<Region>& regions = facts_.thread.regions;
    regions.push_back({{now_ns_, now_ns_}, name, static_cast<std::uint32_t>(open_regions_.size())});
    open_regions_.push_back(regions.size() - 1);
}

void ThreadBuilder::begin_call(LabelId name, const CallShape& shape) {
    begin_region(name);
    Thread& thread = facts_.thread;
    if (!last_shape_ || thread.shapes[last_shape_] != shape) {
        const auto [known, added] = shape_ids_.try_emplace(shape, ShapeId(thread.shapes.size()));
        if (added) thread.shapes.push_back(shape);
        last_shape_ = known->second;
    }
    if (thread.calls.empty()) thread.calls.reserve(thread.regions.capacity());
    while (thread.calls.size() + 1 < thread.regions.size()) thread.calls.emplace_back();
    thread.calls.push_back({last_shape_, current_task()});
}

void ThreadBuilder::add_folded_calls(FoldedCalls calls, const CallShape& sums) {
    Thread& thread = facts_.thread;
    const bool inside_a_call = std::any_of(open_regions_.begin(), open_regions_.end(), [&](std::size_t open) {
        const auto [shape, caller] = thread.call_of(thread.regions[open]);
        return shape && caller == current_task() && thread.shapes[shape].states_a_problem();
    });
    calls.begin_ns = now_ns_;
    calls.caller = inside_a_call ? TaskId() : current_task();
    // Like tasks have equal sums. Others never repeat, and would only fill an index.
    constexpr std::size_t kRecentShapes = 16;
    const auto recent =
        thread.shapes.end() - static_cast<std::ptrdiff_t>(std::min(kRecentShapes, thread.shapes.size()));
    calls.sums =
        ShapeId(static_cast<std::size_t>(std::find(recent, thread.shapes.end(), sums) - thread.shapes.begin()));
    if (calls.sums.value == thread.shapes.size()) thread.shapes.push_back(sums);
    thread.folded_calls.push_back(calls);
}

void ThreadBuilder::end_region() {
    if (open_regions_.empty()) {
        ++facts_.health.unmatched_records;
        return note(AnomalyKind::NeverBegun, "ends of regions without a begin; ignored");
    }
    cut_last_region();
    facts_.thread.regions[open_regions_.back()].interval.end_ns = now_ns_;
    open_regions_.pop_back();
}

void ThreadBuilder::lose_until(Ns until_ns, const std::string& why) {
    facts_.health.note_gap(now_ns_, why);
    pause();
    // Their ends may be among what was lost, so their lengths are unknown.
    for (const std::size_t open : open_regions_) facts_.thread.regions[open].name = {};
    if (!open_regions_.empty()) facts_.thread.drop_nameless_regions(open_regions_.front());
    open_regions_.clear();
    if (until_ns > now_ns_) facts_.thread.states.push_back({{now_ns_, until_ns}, StateKind::Unknown});
    now_ns_ = std::max(now_ns_, until_ns);
    frames_.resize(1);
    last_submitted_ = {};
    only_runtime_ = false;
    resume();
}

void ThreadBuilder::skip_records() {
    pause();
    frames_.resize(1);
    last_submitted_ = {};
    only_runtime_ = false;
    skipped_ns_ = now_ns_;
    resume();
}

void ThreadBuilder::begin_iteration(std::int64_t iteration) {
    BigVector<MarkedIteration>& iterations = facts_.thread.iterations;
    if (!iterations.empty()) iterations.back().interval.end_ns = std::min(iterations.back().interval.end_ns, now_ns_);
    if (iteration >= 0) iterations.push_back({iteration, {now_ns_, kNever}});
}

void ThreadBuilder::interrupt_regions(Ns until_ns) {
    for (const std::size_t open : std::exchange(open_regions_, {})) {
        facts_.thread.regions[open].interval.end_ns = until_ns;
        facts_.thread.regions[open].goes_on = true;
    }
}

void ThreadBuilder::finish(Ns process_end_ns) {
    if (!ended_) now_ns_ = std::max(now_ns_, process_end_ns);
    pause();
    if (const StrandId last = frames_.front().last_strand; last && frames_.size() == 1) {
        facts_.strands.flags[last] |= strand_flag::kEndsTask;
    }
    while (!open_regions_.empty()) {
        note(AnomalyKind::NeverEnded, "regions that never end; they last until the end of their thread");
        if (open_regions_.back() < facts_.thread.calls.size()) facts_.thread.calls[open_regions_.back()] = {};
        end_region();
    }
    end_worker();
    begin_iteration(-1);
    facts_.thread.lifetime.end_ns = now_ns_;
}

}  // namespace taskscope
