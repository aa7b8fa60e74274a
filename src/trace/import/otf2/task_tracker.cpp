#include "trace/import/otf2/task_tracker.hpp"

namespace taskscope::import::otf2 {
namespace {

using enum TaskEvent::Kind;

class TaskTracker {
public:
    TaskTracker(ProcessDraft& process, Draft& draft, bool completions_recorded)
        : process_(process), draft_(draft), completions_recorded_(completions_recorded), seats_(process.lanes.size()) {}

    void play(const TaskEvent& event) {
        Seat& seat = seats_[event.lane];
        switch (event.kind) {
            case Create: process_.task(live_[event.key] = add_task()).submit_ns = event.time_ns; return;
            case Switch: return switch_task(event);
            case Complete: return complete(event);
            case EnterBody:
                if (seat.task && process_.task(seat.task).kernel == NameId(0))
                    process_.task(seat.task).kernel = event.kernel;
                return;
            case BeginWait:
            case EndWait: return change_waiting(event);
            case EndThread:
                stop(event);
                if (seat.task) process_.task(seat.task).finished = false;
        }
    }

private:
    struct Seat {
        TaskId task;
        Ns since_ns = kNoTime;  // kNoTime while the task waits
    };

    TaskId add_task() {
        waiting_.push_back(0);
        return process_.add_task(NameId(0));
    }

    void start(const TaskEvent& event) {
        Seat& seat = seats_[event.lane];
        if (seat.task && waiting_[seat.task] == 0) seat.since_ns = event.time_ns;
    }

    void stop(const TaskEvent& event) {
        Seat& seat = seats_[event.lane];
        if (seat.since_ns == kNoTime) return;
        process_.add_run(process_.lanes[event.lane], seat.task, {std::exchange(seat.since_ns, kNoTime), event.time_ns});
        // Where completions are not recorded, a task ends when it last gives up its thread.
        process_.task(seat.task).finished = !completions_recorded_;
    }

    void switch_task(const TaskEvent& event) {
        stop(event);
        TaskId task;
        if (event.key.generation != 0) {
            TaskId& known = live_[event.key];
            task = known = known ? known : add_task();
        }
        seats_[event.lane].task = task;
        start(event);
    }

    void complete(const TaskEvent& event) {
        if (event.key.generation == 0) return;
        const auto known = live_.find(event.key);
        if (known == live_.end()) {
            return draft_.note(AnomalyKind::NeverBegun, "completions of tasks that never ran; ignored",
                               [&] { return process_.lanes[event.lane].name; });
        }
        if (seats_[event.lane].task == known->second) {
            stop(event);
            seats_[event.lane].task = {};
        }
        process_.task(known->second).finished = process_.task(known->second).ran();
        live_.erase(known);
    }

    // Time in a taskwait is not the task's own.
    void change_waiting(const TaskEvent& event) {
        const TaskId task = seats_[event.lane].task;
        if (!task) return;
        stop(event);
        waiting_[task] = event.kind == BeginWait ? 1 : 0;
        start(event);
    }

    ProcessDraft& process_;
    Draft& draft_;
    bool completions_recorded_;
    std::vector<Seat> seats_;
    std::map<TaskKey, TaskId> live_;
    Column<TaskId, std::uint8_t> waiting_;
};

}  // namespace

void play_task_events(Pile<TaskEvent>& events, ProcessDraft& process, Draft& draft) {
    const auto completes = [](const TaskEvent& event) { return event.kind == Complete; };
    TaskTracker tracker(process, draft, std::any_of(events.begin(), events.end(), completes));
    sort_by(events, [](const TaskEvent& event) { return std::pair(event.time_ns, event.kind != Create); });
    events.consume([&](const TaskEvent& event) { tracker.play(event); });
}

}  // namespace taskscope::import::otf2
