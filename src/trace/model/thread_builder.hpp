// Turns one thread's events, in order of time, into strands, waits and states.
//
// The events drive a stack whose bottom is the thread's own code (or nothing, on a dedicated worker):
//
//     begin_task / end_task, suspend_task     Task      a strand is open exactly while a Task frame is on top
//     enter_runtime / leave_runtime           Runtime
//     begin_wait / end_wait                   Wait
//     begin_state / end_state                 State
//
// Builders of different threads may run at once: each writes only its own lists, and the rows of the tasks that it
// submits. ProcessBuilder joins them. An event that makes no sense where it comes is counted, and otherwise ignored.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

struct Tag {
    std::uint32_t space = 0;
    std::uint64_t value = 0;

    auto operator<=>(const Tag&) const = default;
};

enum class Attribute : std::uint8_t { Priority, Iteration, Sequence, Flops, PinnedWorker };

TaskAttribute& attribute_column(TaskTable& tasks, Attribute attribute);

// What a thread says about things that other threads share. Strand numbers are the thread's own until the merge.
struct ThreadFacts {
    struct Accessed {
        std::uint64_t key;
        TaskId task;
        AccessMode mode;
    };
    struct Attributed {
        std::int64_t value;
        TaskId task;
        Attribute attribute;
    };
    struct [[gnu::packed]] Readied {
        Ns time_ns;
        std::uint32_t task;  // a TaskId would keep its padding
    };
    struct Queued {
        Ns time_ns;
        TaskId task;
        std::uint32_t worker;
    };
    struct Adopted {
        TaskId task;
        TaskId parent;
    };
    struct Depends {
        TaskId task;
        TaskId predecessor;
    };
    struct Tagged {
        Tag tag;
        TaskId task;
    };
    struct TagDepends {
        Tag tag;
        Tag predecessor;
        Ns time_ns;
        bool at_end;
    };
    struct TagForgotten {
        Tag tag;
        Ns time_ns;
    };
    struct TagWaited {
        Tag tag;
        StrandId before;
    };
    struct SequenceWaited {
        std::int64_t sequence;
        StrandId before;
    };
    struct TransferEvent {
        std::uint64_t id;
        Ns time_ns;
        bool begins;
        std::uint64_t data_key;
        std::uint32_t from_node;
        std::uint32_t to_node;
        std::uint64_t bytes;
    };
    struct Launched {
        TaskId task;
        Interval interval;  // it ends at kNever if the task never completed
    };

    Thread thread;
    StrandTable strands;
    BigVector<Wait> waits;
    BigVector<Release> releases;
    std::vector<IdRange<TaskId>> submitted;
    BigVector<Accessed> accesses;
    BigVector<Attributed> attributes;
    BigVector<Readied> readied;
    BigVector<Queued> queued;
    BigVector<Adopted> adopted;
    BigVector<TaskId> cancelled;
    bool cancels_unstarted = false;
    BigVector<Datum> data_sizes;
    BigVector<Depends> depends;
    BigVector<Tagged> tagged;
    BigVector<TagDepends> tag_depends;
    BigVector<TagForgotten> tags_forgotten;
    BigVector<TagWaited> tag_waits;
    BigVector<SequenceWaited> sequence_waits;
    BigVector<TransferEvent> transfer_events;
    BigVector<CounterSample> counters;
    std::vector<ThreadUsage> usage;
    BigVector<Launched> overlapping;  // asynchronous tasks that found the worker's own lane taken
    MeasurementFacts measurements;
    CommunicationFacts communication;
    LockFacts locks;
    Health health;
};

class ThreadBuilder {
public:
    ThreadBuilder(TaskTable& tasks, TaskId own_task) : tasks_(tasks) { facts_.thread.own_task = own_task; }

    // Moves the clock; the calls below happen at that time. It never goes back.
    ThreadBuilder& at(Ns time_ns) {
        if (time_ns < now_ns_) note_backward_step();
        now_ns_ = std::max(now_ns_, time_ns);
        return *this;
    }
    Ns now_ns() const { return now_ns_; }

    void begin_thread(std::uint32_t system_id, bool main);
    void end_thread();
    void begin_worker(Worker worker);
    void end_worker();

    void submit(TaskId task, LabelId kernel, TaskKind kind, std::uint8_t flags);
    void access(std::uint64_t key, AccessMode mode) {
        if (last_submitted_) facts_.accesses.push_back({key, last_submitted_, mode});
    }
    void access_everything() {
        if (last_submitted_) tasks_.flags[last_submitted_] |= task_flag::kWritesEverything;
    }
    void set_parent(TaskId parent) {
        if (last_submitted_ && parent) facts_.adopted.push_back({last_submitted_, parent});
    }
    void set(Attribute attribute, std::int64_t value) {
        if (last_submitted_) facts_.attributes.push_back({value, last_submitted_, attribute});
    }
    void ready(TaskId task) {
        if (task) facts_.readied.push_back({now_ns_, task.value});
    }
    void begin_task(TaskId task);  // none: a task that the trace knows nothing of
    void begin_part(TaskId task, TaskId whole);
    void suspend_task() { leave_task(false); }
    void end_task() { leave_task(true); }
    void release(TaskId task);
    void mark_alone();
    // A task that runs on the worker's device, while the thread goes on.
    void launch_task(TaskId task);
    void complete_task(TaskId task);
    // Tasks that the thread submits from now on are of this sequence or iteration.
    void mark(Attribute attribute, std::optional<std::int64_t> value);
    // The innermost task of the thread, which may be the thread's own code; and the one that it ended last.
    TaskId current_task() { return owner().task; }
    TaskId last_ended_task() const { return last_ended_; }
    // None while the thread is in the runtime, or waits.
    StrandId running_strand() const {
        const Frame& top = frames_.back();
        return running_ && top.kind == FrameKind::Task && top.task && !top.launched ? top.last_strand : StrandId();
    }

    void enter_runtime();
    void leave_runtime();
    void begin_wait(WaitKind kind);
    void wait_for(TaskId task);
    void wait_for(Tag tag);
    void wait_for_sequence(std::int64_t sequence);
    void end_wait();
    void begin_group();
    void begin_state(StateKind kind);
    void end_state();
    void place_state(LabelId site) { frames_.back().site = site; }

    void begin_region(LabelId name);
    void begin_call(LabelId name, const CallShape& shape);  // a region too
    void end_region();
    // One that begins now. It was timed apart from the others, so it is cut where another begins or ends.
    void add_innermost_region(LabelId name, Ns end_ns);
    // Fills in their time and their caller.
    void add_folded_calls(FoldedCalls calls, const CallShape& sums);
    // The team that was submitted last stands for so many executions.
    void fold_team(std::uint64_t executions) {
        if (last_submitted_) facts_.measurements.folded_teams[last_submitted_] = executions;
    }
    void set_team_caller(LabelId caller) {
        if (last_submitted_) facts_.measurements.loops.callers.emplace_back(last_submitted_, caller);
    }

    // Records are missing from the last event until `until_ns`.
    void lose_until(Ns until_ns, const std::string& why);
    // Records were left out on purpose from here on: what is open is dropped, and ends may come without a begin.
    void skip_records();
    // Tasks may run whose submission was left out on purpose; their time is unknown, and no gap.
    void expect_unrecorded_tasks() { unrecorded_tasks_expected_ = true; }
    // A negative one only ends the one before.
    void begin_iteration(std::int64_t iteration);
    // The regions that are open go on in the next piece of the run.
    void interrupt_regions(Ns until_ns);
    // Closes whatever is open. The thread lived until `process_end_ns`, unless it was seen to end.
    void finish(Ns process_end_ns);

    ThreadFacts& facts() { return facts_; }

private:
    enum class FrameKind : std::uint8_t { Task, Runtime, Wait, State };

    struct Frame {
        FrameKind kind;
        std::size_t owner;  // the innermost Task frame, which may be this one
        TaskId task;
        StrandId last_strand;
        bool alone = false;
        bool launched = false;
        StateKind state = StateKind::Unknown;
        LabelId site;
    };

    Frame& owner() { return frames_[frames_.back().owner]; }
    StrandId latest_strand();
    void pause();
    void resume();
    void add_state(const Interval& interval, StateKind kind, LabelId site = {});
    void open_strand(Frame& frame);
    void mark_edge_of_runtime();
    void push(FrameKind kind);
    bool pop(FrameKind kind);
    void note(AnomalyKind kind, std::string_view what);
    void note_backward_step();
    void cut_last_region();
    void ignore_unmatched_end();
    void become_worker();
    void leave_task(bool finished);
    void add_row(TaskId task, LabelId kernel, TaskKind kind, std::uint8_t flags);

    TaskTable& tasks_;
    ThreadFacts facts_;
    std::vector<Frame> frames_{{FrameKind::Task, 0}};
    std::vector<std::size_t> open_regions_;
    Ns now_ns_ = 0;
    Ns paused_ns_ = 0;           // when the top frame last changed
    bool running_ = false;       // the top frame has been on top since then
    bool only_runtime_ = false;  // nothing but the runtime has had the thread since its last strand
    bool begun_ = false;
    bool ended_ = false;
    bool worker_open_ = false;
    bool unrecorded_tasks_expected_ = false;
    Ns skipped_ns_ = kUnobserved;  // when records were last left out
    TaskId last_submitted_;
    TaskId last_ended_;
    std::optional<std::int64_t> marked_iteration_;
    std::optional<std::int64_t> marked_sequence_;
    std::map<CallShape, ShapeId> shape_ids_;
    ShapeId last_shape_;
    std::map<TaskId, std::size_t> in_flight_;  // rows of ThreadFacts::overlapping
};

}  // namespace taskscope
