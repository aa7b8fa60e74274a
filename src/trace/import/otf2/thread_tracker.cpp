#include "trace/import/otf2/blocking.hpp"

namespace taskscope::import::otf2 {
namespace {

constexpr const char* kNoDependencies = "an OTF2 trace holds no dependencies between tasks";

class ThreadTracker {
    using Kind = ThreadEvent::Kind;

public:
    ThreadTracker(const Pile<ThreadEvent>& events, ProcessDraft& process, Draft& draft)
        : process_(process), draft_(draft), threads_(process.lanes.size()), blocking_(process, draft) {
        for (const ThreadEvent& event : events) {
            switches_recorded_ |= event.kind == Kind::SwitchTask;
            completions_recorded_ |= event.kind == Kind::CompleteTask;
        }
    }

    void play(const ThreadEvent& event) {
        now_ns_ = event.time_ns;
        lane_ = event.lane;
        const bool was_idle = is_idle();
        switch (event.kind) {
            case Kind::Enter: enter(event); break;
            case Kind::Leave: leave(event); break;
            case Kind::CreateTask: create(event); break;
            case Kind::SwitchTask: switch_to(event.number != 0 ? task_of(event) : TaskId()); break;
            case Kind::CompleteTask: complete(event); break;
            case Kind::Count: count(event); break;
            case Kind::Last: thread().frames.clear(); break;
            default: break;
        }
        blocking_.play(event);
        idle_ += (is_idle() ? 1 : 0) - (was_idle ? 1 : 0);
        stalled_since_ns_ = idle_ > 0 && pending_ > 0 ? std::min(stalled_since_ns_, now_ns_) : kNever;
    }

    void finish() {
        // Where completions are not recorded, a task ends when it last gives up its thread.
        for (const Task& task : tasks_) {
            if (!completions_recorded_ && task.last_suspension)
                process_.lanes[task.lane].acts[*task.last_suspension].kind = Act::Kind::EndTask;
        }
        set_counts();
    }

    bool ran_tasks() const { return ran_tasks_; }
    // A dependency shows only where a thread was idle beside a task that was waiting to start.
    bool hides_dependencies() const {
        constexpr Ns kRunPerStall = 1000;
        return ran_outside_teams_ || most_members_ < 2 || held_up_ns_ > process_.extent.duration_ns() / kRunPerStall;
    }
    bool is_member(const Lane& lane) const { return threads_[lane.index].is_member; }
    bool leads(const Lane& lane) const { return threads_[lane.index].leads; }

private:
    struct Frame {
        Role role;
        TaskId task;  // of a TaskBody, a Member, or a Fork's team
        bool in_body = false;
        bool ends_with_member = false;
    };

    struct Thread {
        std::vector<Frame> frames;
        std::optional<std::pair<NameId, Ns>> loop;
        std::map<NameId, std::uint64_t> totals;
        bool is_member = false;
        bool leads = false;
    };

    struct Task {
        bool started = false;
        bool waits = false;
        std::uint32_t lane = 0;
        std::optional<std::size_t> last_suspension;
    };

    struct Count {
        TaskId task;
        NameId name;
        std::int64_t amount;
    };

    Thread& thread() { return threads_[lane_]; }
    bool top_is(Role role) { return !thread().frames.empty() && thread().frames.back().role == role; }
    bool is_idle() { return top_is(Role::Barrier); }
    Task& state_of(TaskId task) {
        if (task.value >= tasks_.size()) tasks_.resize(process_.tasks.size());
        return tasks_[task.value];
    }

    Act& add(Act::Kind kind, TaskId task = {}) {
        return process_.lanes[lane_].acts.push_back({.time_ns = now_ns_, .kind = kind, .task = task});
    }

    void push(const Frame& frame) {
        if (thread().frames.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
        thread().frames.push_back(frame);
    }

    void begin_wait(Role role, WaitKind kind) {
        add(Act::Kind::BeginWait).detail = static_cast<std::uint8_t>(kind);
        push({role});
    }

    void begin_team(TaskId team) {
        process_.task(team).submit_ns = now_ns_;
        thread().leads |= thread().frames.empty();
        add(Act::Kind::Submit, team);
        begin_wait(Role::Fork, WaitKind::Team);
    }

    // The innermost frame of that role, within the innermost member.
    std::optional<std::size_t> find(Role role, TaskId task = {}) {
        const std::vector<Frame>& frames = thread().frames;
        for (std::size_t i = frames.size(); i-- > 0;) {
            if (frames[i].role == role && (!task || frames[i].task == task)) return i;
            if (frames[i].role == Role::Member) break;
        }
        return std::nullopt;
    }

    // The end of a task also ends the waits that it is in.
    void suspend_tasks_from(std::size_t depth) {
        for (std::vector<Frame>& frames = thread().frames; find(Role::TaskBody) >= depth;) {
            const std::size_t innermost = find(Role::TaskBody).value_or(0);
            Task& task = state_of(frames[innermost].task);
            task.lane = lane_;
            task.last_suspension = process_.lanes[lane_].acts.size();
            add(Act::Kind::SuspendTask);
            frames.resize(innermost);
        }
    }

    void end_frame(std::size_t depth) {
        suspend_tasks_from(depth + 1);
        add(Act::Kind::EndTask);
        thread().frames.resize(depth);
    }

    void end_loop() {
        if (const auto loop = std::exchange(thread().loop, std::nullopt)) {
            Act& act = add(Act::Kind::EndLoop);
            std::tie(act.name, act.since_ns) = *loop;
        }
    }

    void enter(const ThreadEvent& event) {
        switch (event.role) {
            case Role::Fork: return event.team ? begin_team(event.team) : void();
            case Role::Member: return event.team ? begin_member(event) : void();
            case Role::Barrier: end_loop(); return begin_wait(Role::Barrier, WaitKind::Barrier);
            case Role::TaskWait:
                if (top_is(Role::TaskBody)) state_of(thread().frames.back().task).waits = true;
                return begin_wait(Role::TaskWait, WaitKind::Children);
            case Role::TaskCreation: add(Act::Kind::EnterRuntime); return push({Role::TaskCreation});
            case Role::Loop: thread().loop = {event.name, now_ns_}; return;
            case Role::Alone: return void(add(Act::Kind::RunAlone));
            case Role::TaskBody:
                if (!switches_recorded_) begin_task(process_.add_task(event.name));
                if (!top_is(Role::TaskBody)) return;
                thread().frames.back().in_body = true;
                if (NameId& kernel = process_.task(thread().frames.back().task).kernel; kernel == NameId(0))
                    kernel = event.name;
                return;
            default: return;
        }
    }

    void begin_member(const ThreadEvent& event) {
        if (event.leads) begin_team(event.team);
        if (event.leads) thread().frames.back().ends_with_member = true;
        thread().is_member = true;
        add(Act::Kind::BeginPart, process_.add_task({})).value = event.team.value;
        push({Role::Member, event.team});
        most_members_ = std::max(most_members_, ++members_[event.team]);
    }

    void leave(const ThreadEvent& event) {
        if (event.role == Role::Loop) return end_loop();
        const std::optional<std::size_t> depth = find(event.role);
        if (!depth) return;
        if (event.role == Role::TaskBody) {
            thread().frames[*depth].in_body = false;
            if (!switches_recorded_) end_frame(*depth);
        } else if (event.role == Role::Member) {
            end_frame(*depth);
            if (top_is(Role::Fork) && thread().frames.back().ends_with_member) leave({.role = Role::Fork});
        } else if (event.role == Role::Barrier || find(Role::TaskBody) < depth) {
            suspend_tasks_from(*depth);
            for (; thread().frames.size() > *depth; thread().frames.pop_back())
                add(top_is(Role::TaskCreation) ? Act::Kind::LeaveRuntime : Act::Kind::EndWait);
            if (top_is(Role::TaskBody)) state_of(thread().frames.back().task).waits = false;
        }
    }

    TaskId& known_task(const ThreadEvent& event) { return live_[{event.group, event.creator, event.number}]; }
    TaskId task_of(const ThreadEvent& event) {
        TaskId& known = known_task(event);
        return known ? known : known = process_.add_task(NameId(0));
    }

    // Within one tick, another thread may have been first to name it.
    void create(const ThreadEvent& event) {
        if (TaskId& known = known_task(event); known && process_.task(known).submit_ns != kNoTime) known = {};
        const TaskId task = task_of(event);
        process_.task(task).submit_ns = now_ns_;
        pending_ += state_of(task).started ? 0 : 1;
        if (find(Role::Member)) add(Act::Kind::Submit, task);
    }

    void begin_task(TaskId task) {
        ran_tasks_ = true;
        ran_outside_teams_ |= !find(Role::Member);
        Task& state = state_of(task);
        if (!std::exchange(state.started, true) && process_.task(task).submit_ns != kNoTime) --pending_;
        state.last_suspension.reset();
        add(Act::Kind::BeginTask, task);
        push({Role::TaskBody, task});
        if (state.waits) begin_wait(Role::TaskWait, WaitKind::Children);
    }

    void switch_to(TaskId task) {
        note_end_of_run();
        if (const auto depth = task ? find(Role::TaskBody, task) : std::nullopt; depth || !task)
            return suspend_tasks_from(depth ? *depth + 1 : 0);
        if (top_is(Role::TaskBody)) suspend_tasks_from(thread().frames.size() - 1);
        begin_task(task);
    }

    void complete(const ThreadEvent& event) {
        if (event.number == 0) return;
        const auto known = live_.find({event.group, event.creator, event.number});
        if (known == live_.end() || !state_of(known->second).started) {
            return draft_.note(AnomalyKind::NeverBegun, "completions of tasks that never ran; ignored",
                               [&] { return process_.lanes[lane_].name; });
        }
        note_end_of_run();
        if (const auto depth = find(Role::TaskBody, known->second)) {
            end_frame(*depth);
        } else if (const Task& task = state_of(known->second); task.last_suspension) {
            process_.lanes[task.lane].acts[*task.last_suspension].kind = Act::Kind::EndTask;
        }
        live_.erase(known);
    }

    void note_end_of_run() {
        constexpr Ns kLongestDispatchNs = 20'000;
        if (!top_is(Role::TaskBody) || stalled_since_ns_ > now_ns_ - kLongestDispatchNs) return;
        held_up_ns_ += now_ns_ - std::exchange(stalled_since_ns_, now_ns_);
    }

    // A metric is read just before each enter and leave.
    void count(const ThreadEvent& event) {
        const auto [total, is_first] = thread().totals.try_emplace(event.name, event.number);
        const std::uint64_t before = std::exchange(total->second, event.number);
        if (top_is(Role::TaskBody) && thread().frames.back().in_body && !is_first && event.number >= before)
            counts_.push_back(
                {thread().frames.back().task, event.name, static_cast<std::int64_t>(event.number - before)});
    }

    void set_counts() {
        sort_by(counts_, [](const Count& count) { return count.task; });
        for (const Count* count = counts_.begin(); count != counts_.end();) {
            const TaskId task = count->task;
            std::map<std::string_view, std::uint64_t> sums;
            for (; count != counts_.end() && count->task == task; ++count)
                sums[draft_.names[count->name].name] += static_cast<std::uint64_t>(count->amount);
            std::vector<std::string_view> names;
            std::vector<FieldValue> values;
            for (const auto& [name, sum] : sums) {
                names.push_back(name);
                values.emplace_back(sum);
                if (name == "PAPI_DP_OPS" || name == "PAPI_FP_OPS")
                    process_.set(task, Attribute::Flops, static_cast<std::int64_t>(sum));
            }
            process_.set_fields(task, names, values);
        }
    }

    ProcessDraft& process_;
    Draft& draft_;
    std::vector<Thread> threads_;
    Blocking blocking_;
    bool switches_recorded_ = false;
    bool completions_recorded_ = false;
    Ns now_ns_ = 0;
    std::uint32_t lane_ = 0;
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>, TaskId> live_;
    std::vector<Task> tasks_;
    Pile<Count> counts_;

    bool ran_tasks_ = false;
    bool ran_outside_teams_ = false;
    std::map<TaskId, std::uint32_t> members_;
    std::uint32_t most_members_ = 0;
    std::int64_t idle_ = 0;
    std::int64_t pending_ = 0;
    Ns stalled_since_ns_ = kNever;
    Ns held_up_ns_ = 0;
};

void assign_workers(const ThreadTracker& tracker, bool has_teams, std::span<Lane* const> threads,
                    ProcessDraft& process) {
    if (process.tells_submitters && std::ranges::none_of(process.lanes, &Lane::main)) threads.front()->main = true;
    std::uint32_t workers = 0;
    for (Lane* lane : threads) {
        if (has_teams && !lane->main && !tracker.is_member(*lane)) continue;
        lane->worker = {.id = workers++};
        lane->runs_program = process.threads_are_workers || (has_teams && (lane->main || tracker.leads(*lane)));
        // A pool's thread writes nothing while it waits for the next team.
        if (has_teams && !lane->runs_program) lane->lifetime.end_ns = kNoTime;
    }
    if (has_teams) process.description.runtimes = {{.name = "OpenMP", .policy = Policy::StealLifo}};
}

}  // namespace

void play_thread_events(Pile<ThreadEvent>& events, std::span<Lane* const> threads, ProcessDraft& process,
                        Draft& draft) {
    if (threads.empty()) return;
    const bool has_teams = form_teams(events, process);
    const auto any = [&](auto is_wanted) { return std::any_of(events.begin(), events.end(), is_wanted); };
    process.threads_are_workers =
        !has_teams && process.description.communication.ranks < 2 &&
        any([](const ThreadEvent& e) { return e.kind == ThreadEvent::Kind::CreateThread; }) &&
        !any([](const ThreadEvent& e) { return e.enters(Role::TaskBody) || e.kind == ThreadEvent::Kind::SwitchTask; });
    process.tells_submitters = has_teams || process.threads_are_workers;
    ThreadTracker tracker(events, process, draft);
    sort_by(events, [](const ThreadEvent& event) { return event.time_ns; });
    events.consume([&](const ThreadEvent& event) { tracker.play(event); });
    tracker.finish();
    if (process.tells_submitters || !process.tasks.empty()) assign_workers(tracker, has_teams, threads, process);
    if (!tracker.ran_tasks() && (process.tells_submitters || process.tasks.empty())) return;
    (tracker.hides_dependencies() ? draft.unobserved.edges : draft.unobserved.dependencies) = kNoDependencies;
}

}  // namespace taskscope::import::otf2
