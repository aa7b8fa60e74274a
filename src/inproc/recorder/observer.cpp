#include "inproc/recorder/observer.hpp"

#include <taskscope/live.h>

#include "inproc/recorder/event_counters.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/recorder/live_tasks.hpp"
#include "inproc/recorder/mapped_stack.hpp"
#include "inproc/recorder/names.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/recorder/tools.hpp"
#include "inproc/wire/system_calls.hpp"

namespace taskscope::recorder::observer {
namespace {

using wire::RecordType;

constexpr std::uint32_t kKindMask = 7;

struct Frame {
    bool is_task;
    bool of_program;  // an explicit task
    Activity activity;
    taskscope_name kernel;
    taskscope_task task;
    taskscope_task outer_last_submitted;
};

struct OpenRegion {
    taskscope_name name;
    bool kept;
};

struct Observed {
    bool busy;  // in here, or in a tool's callback
    bool driver_begun;
    bool is_worker;
    bool skipped_last_submitted;
    std::uint32_t launched;
    WorkerIdentity identity;
    LiveWorker* worker;
    taskscope_task last_submitted;
    MappedStack<Frame> frames;
    MappedStack<OpenRegion> regions;
};

constinit thread_local Observed t_observed __attribute__((tls_model("initial-exec"))) = {};
std::atomic<bool> g_runtime_reports_sleep;
std::atomic<std::uint64_t> g_invented_ids;

// A signal handler, or a tool, that calls the library from in here is recorded but not observed.
class Visit {
public:
    Visit() : entered_(!t_observed.busy) {
        t_observed.busy = true;
        if (in_mode(mode::kUnread)) is_recording();
    }
    ~Visit() { t_observed.busy = !entered_; }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    explicit operator bool() const { return entered_; }

private:
    bool entered_;
};

bool follows_tasks() { return in_mode(mode::kLive | mode::kTools); }

void forget_thread() {
    end_worker();
    t_observed.frames.release();
    t_observed.regions.release();
}

ThreadExitHook g_exit_hook(forget_thread);

template <typename T>
void push(MappedStack<T>& stack, const T& value) {
    if (stack.empty()) g_exit_hook.watch_this_thread();
    stack.push(value);
}

// For a task that is in no trace.
taskscope_task or_invented(taskscope_task task) {
    return task != 0 || !follows_tasks() ? task : wire::task_id(wire::kUnrecordedStream, g_invented_ids++);
}

void update_activity(bool finished_a_task = false) {
    const Observed& self = t_observed;
    if (self.worker == nullptr || !in_mode(mode::kLive)) return;
    const bool idle_is_sleep = !g_runtime_reports_sleep.load(std::memory_order_relaxed);
    Activity activity = self.identity.dedicated && idle_is_sleep ? Activity::Sleeping : Activity::Other;
    if (const Frame* top = self.frames.top()) activity = top->activity;
    set_activity(*self.worker, self.launched > 0 ? Activity::Executing : activity, finished_a_task);
}

// What the counters have counted since the last call is the innermost task's, if it was executing.
void account_for_events() {
    if (!in_mode(mode::kCounters)) return;
    const Frame* top = t_observed.frames.top();
    record_task_events(top != nullptr && top->is_task ? top->task : 0);
}

void restart_events() {
    if (in_mode(mode::kCounters)) record_task_events(0);
}

void tell_of_task(taskscope_event_type type, taskscope_task task, taskscope_name kernel) {
    if (!in_mode(mode::kTools) || !tools_want(type)) return;
    tell_tools(type, t_observed.identity, {.name = text_of(kernel), .function = function_of(kernel), .task = task});
}

void declare_driver(const WorkerIdentity& identity) {
    t_observed.driver_begun = true;
    t_observed.identity = identity;
    tell_tools_of_driver(TASKSCOPE_EVENT_DRIVER_INIT, identity);
    tell_tools_of_driver(TASKSCOPE_EVENT_DRIVER_INIT_START, identity);
}

void declare_worker(const WorkerIdentity& identity) {
    Observed& self = t_observed;
    if (self.is_worker) return;
    if (!self.driver_begun) declare_driver(identity);
    self.is_worker = true;
    self.identity = identity;
    self.worker = add_live_worker(identity);
    g_exit_hook.watch_this_thread();
    update_activity();
    tell_tools_of_driver(TASKSCOPE_EVENT_DRIVER_INIT_END, identity);
}

WorkerIdentity identity_of(const taskscope_worker_info& info) {
    const bool cpu = info.kind == nullptr || std::strcmp(info.kind, "cpu") == 0;
    const bool numbered = info.size >= sizeof info && !cpu;
    return {static_cast<std::int32_t>(info.id),
            numbered ? static_cast<std::int32_t>(info.device) : -1,
            info.memory_node,
            taskscope_intern(info.name),
            taskscope_intern(cpu ? "cpu" : info.kind),
            info.dedicated != 0,
            cpu};
}

Frame start(taskscope_task task) {
    Observed& self = t_observed;
    LiveTask* known = follows_tasks() ? find_live_task(task) : nullptr;
    if (!self.is_worker && (known == nullptr || known->kind.load() != TASKSCOPE_TASK_CALLBACK))
        declare_worker({.id = wire::thread_id(), .kind = taskscope_intern("cpu")});
    Frame frame{true, task != 0, Activity::Executing, 0, task, self.last_submitted};
    if (known != nullptr) {
        frame.kernel = known->kernel.load();
        frame.of_program = known->kind.load() == TASKSCOPE_TASK_EXPLICIT;
        if (known->start_ns.load() != 0) return frame;
    }
    if (frame.of_program) {
        if (known != nullptr && !known->ready.load()) tell_of_task(TASKSCOPE_EVENT_TASK_READY, task, frame.kernel);
        tell_of_task(self.identity.cpu ? TASKSCOPE_EVENT_CPU_START : TASKSCOPE_EVENT_DEVICE_START, task, frame.kernel);
    }
    if (known != nullptr) {
        known->worker.store(self.identity.id, std::memory_order_release);
        known->start_ns.store(live_clock_ns(), std::memory_order_release);
    }
    return frame;
}

void finish(const Frame& frame) {
    if (LiveTask* known = follows_tasks() ? find_live_task(frame.task) : nullptr)
        known->end_ns.store(live_clock_ns(), std::memory_order_release);
    update_activity(frame.of_program);
    if (!frame.of_program) return;
    tell_of_task(t_observed.identity.cpu ? TASKSCOPE_EVENT_CPU_END : TASKSCOPE_EVENT_DEVICE_END, frame.task,
                 frame.kernel);
}

void enter_task(taskscope_task task) {
    if (t_observed.frames.top() != nullptr) account_for_events();
    push(t_observed.frames, start(task));
    t_observed.last_submitted = 0;
    update_activity();
    restart_events();
}

void enter_other(Activity activity) {
    if (const Visit visit; visit) {
        account_for_events();
        push(t_observed.frames, {false, false, activity});
        update_activity();
    }
}

}  // namespace

void note_runtime(std::uint32_t flags) {
    if ((flags & TASKSCOPE_RUNTIME_REPORTS_SLEEP) != 0) g_runtime_reports_sleep.store(true);
}

void begin_driver(const taskscope_worker_info& info) {
    if (const Visit visit; visit && !t_observed.driver_begun) declare_driver(identity_of(info));
}

void begin_worker(const taskscope_worker_info& info) {
    if (const Visit visit; visit) declare_worker(identity_of(info));
}

void end_worker() {
    Observed& self = t_observed;
    const Visit visit;
    if (!visit || !self.is_worker) return;
    if (self.worker != nullptr) end_live_worker(*self.worker);
    tell_tools_of_driver(TASKSCOPE_EVENT_DRIVER_DEINIT, self.identity);
    self.worker = nullptr;
    self.is_worker = self.driver_begun = false;
    self.identity = {};
}

taskscope_task submit(taskscope_name kernel, std::uint32_t kind_and_flags) {
    Observed& self = t_observed;
    const Visit visit;
    const auto kind = static_cast<std::uint8_t>(kind_and_flags & kKindMask);
    const bool of_program = kind == TASKSCOPE_TASK_EXPLICIT || kind == TASKSCOPE_TASK_BATCH;
    self.skipped_last_submitted = of_program && is_filtered_out(kernel);
    taskscope_task task = 0;
    if (!self.skipped_last_submitted) {
        task = append<RecordType::TaskSubmit>(0, wire::submission_word(kernel, kind_and_flags));
    } else if ((kind_and_flags & TASKSCOPE_SUBMIT_ENTERS_RUNTIME) != 0) {
        append<RecordType::RuntimeEnter>(0);
    }
    const bool has_body = kind != TASKSCOPE_TASK_CONTROL && kind != TASKSCOPE_TASK_PROBE;
    if (!visit || !has_body || !follows_tasks()) return task;
    task = or_invented(task);
    add_live_task(task, kernel, kind, live_clock_ns());
    if (kind != TASKSCOPE_TASK_EXPLICIT) return task;
    self.last_submitted = task;
    tell_of_task(TASKSCOPE_EVENT_TASK_SUBMIT, task, kernel);
    return task;
}

bool keeps_last_submitted() { return !t_observed.skipped_last_submitted; }

taskscope_task begin_part(taskscope_task whole) {
    const Visit visit;
    const taskscope_task task = or_invented(append_part(whole));
    if (!visit) return task;
    if (const LiveTask* known = follows_tasks() ? find_live_task(whole) : nullptr) {
        const bool of_batch = known->kind.load() == TASKSCOPE_TASK_BATCH;
        const taskscope_name kernel = known->kernel.load();
        add_live_task(task, kernel, of_batch ? TASKSCOPE_TASK_EXPLICIT : TASKSCOPE_TASK_TEAM, known->submit_ns.load());
        if (of_batch) tell_of_task(TASKSCOPE_EVENT_TASK_SUBMIT, task, kernel);
    }
    enter_task(task);
    return task;
}

void ready(taskscope_task task) {
    const Visit visit;
    LiveTask* known = visit && in_mode(mode::kTools) ? find_live_task(task) : nullptr;
    if (known != nullptr && known->kind.load() == TASKSCOPE_TASK_EXPLICIT && !known->ready.exchange(true))
        tell_of_task(TASKSCOPE_EVENT_TASK_READY, task, known->kernel.load());
}

void begin_task(taskscope_task task) {
    if (const Visit visit; visit) enter_task(task);
}

void leave_task(bool finished) {
    Observed& self = t_observed;
    const Visit visit;
    if (!visit) return;
    account_for_events();
    while (self.frames.top() != nullptr && !self.frames.top()->is_task) self.frames.pop();
    const Frame frame = self.frames.pop();
    self.last_submitted = frame.outer_last_submitted;
    finished ? finish(frame) : update_activity();
    if (self.frames.top() != nullptr && self.frames.top()->is_task) restart_events();
}

void launch(taskscope_task task) {
    if (const Visit visit; visit) {
        start(task);
        ++t_observed.launched;
        update_activity();
    }
}

void complete(taskscope_task task) {
    const Visit visit;
    if (!visit || t_observed.launched == 0) return;
    --t_observed.launched;
    const LiveTask* known = follows_tasks() ? find_live_task(task) : nullptr;
    finish({true, known == nullptr ? task != 0 : known->kind.load() == TASKSCOPE_TASK_EXPLICIT, Activity::Executing,
            known != nullptr ? known->kernel.load() : 0, task});
}

void begin_wait() { enter_other(g_runtime_reports_sleep.load() ? Activity::Other : Activity::Sleeping); }

void begin_state(taskscope_state state) {
    if (state == TASKSCOPE_STATE_ASSISTING) return enter_other(Activity::Executing);
    enter_other(state == TASKSCOPE_STATE_SLEEPING ? Activity::Sleeping : Activity::Other);
}

void end_wait_or_state() {
    auto& frames = t_observed.frames;
    const Visit visit;
    if (!visit || frames.top() == nullptr || frames.top()->is_task) return;
    frames.pop();
    update_activity();
    if (frames.top() != nullptr && frames.top()->is_task) restart_events();
}

bool begin_region(taskscope_name name) {
    const Visit visit;
    if (!visit || !in_mode(mode::kTools | mode::kFilter)) return true;
    const bool kept = !is_filtered_out(name);
    push(t_observed.regions, {name, kept});
    if (tools_want(TASKSCOPE_EVENT_REGION_START))
        tell_tools(TASKSCOPE_EVENT_REGION_START, t_observed.identity, {.name = text_of(name)});
    return kept;
}

bool keeps_open_region() {
    const OpenRegion* open = t_observed.regions.top();
    return t_observed.busy || open == nullptr || open->kept;
}

void end_region() {
    const Visit visit;
    if (!visit || t_observed.regions.empty()) return;
    const OpenRegion region = t_observed.regions.pop();
    if (tools_want(TASKSCOPE_EVENT_REGION_END))
        tell_tools(TASKSCOPE_EVENT_REGION_END, t_observed.identity, {.name = text_of(region.name)});
}

void begin_transfer(std::uint64_t id, std::uint32_t from_node, std::uint32_t to_node, std::uint64_t bytes) {
    if (const Visit visit; visit && in_mode(mode::kTools))
        tell_tools_of_transfer_start(t_observed.identity,
                                     {.transfer = id, .bytes = bytes, .from_node = from_node, .to_node = to_node});
}

void end_transfer(std::uint64_t id) {
    if (const Visit visit; visit && in_mode(mode::kTools)) tell_tools_of_transfer_end(t_observed.identity, id);
}

void reset_after_fork() {
    reset_live_workers_after_fork(t_observed.worker);
    reset_tools_after_fork();
}

}  // namespace taskscope::recorder::observer

namespace recorder = taskscope::recorder;

taskscope_task taskscope_task_current(void) {
    recorder::start_live_figures();
    const auto frames = recorder::observer::t_observed.frames.all();
    const auto innermost =
        std::find_if(frames.rbegin(), frames.rend(), [](const auto& frame) { return frame.is_task; });
    return innermost != frames.rend() && innermost->of_program ? innermost->task : 0;
}

taskscope_task taskscope_task_last_submitted(void) {
    recorder::start_live_figures();
    return recorder::observer::t_observed.last_submitted;
}
