// <taskscope/taskscope.h> and <taskscope/runtime.h>: each function encodes its arguments as one record.
#include <taskscope/runtime.h>

#include <bit>

#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/names.hpp"
#include "inproc/recorder/observer.hpp"
#include "inproc/recorder/plain_threads.hpp"

#undef taskscope_region_begin
#undef taskscope_region_end

using taskscope::recorder::append;
using taskscope::recorder::append_wide;
using taskscope::recorder::define;
using taskscope::recorder::intern;
using taskscope::wire::high_word;
using taskscope::wire::low_word;
using taskscope::wire::Word;
using enum taskscope::wire::RecordType;

namespace {

namespace observer = taskscope::recorder::observer;
namespace recorder = taskscope::recorder;
namespace wire = taskscope::wire;

constexpr Word kSpaceMask = 0xFF;

bool is_whole(const taskscope_worker_info* info) {
    return info != nullptr && info->size >= offsetof(taskscope_worker_info, device);
}
bool describes_a_kept_task() { return !observer::active() || observer::keeps_last_submitted(); }
std::uint64_t recorded_or_0(taskscope_task task) { return recorder::is_recorded(task) ? task : 0; }

template <wire::RecordType Type, typename... Words>
void append_extension(wire::ExtensionKind kind, std::uint64_t subject, Words... more) {
    append<Type>(0, static_cast<Word>(kind), low_word(subject), high_word(subject), more...);
}

template <typename Steps>
__attribute__((noinline)) void out_of_line(Steps steps) {
    steps();
}

// For the most frequent events: the observer's work leaves by a tail call.
template <typename Plain, typename Observed>
__attribute__((always_inline)) inline void unless_observed(Plain plain, Observed observed) {
    if (observer::active()) return out_of_line(observed);
    plain();
}

}  // namespace

extern "C" {

int taskscope_recording(void) { return recorder::is_recording() ? 1 : 0; }

taskscope_name taskscope_intern(const char* text) { return intern(text, nullptr, nullptr); }

taskscope_name taskscope_intern_code(const char* text, const void* function, const void* site) {
    return intern(text, function, site);
}

void taskscope_region_begin(taskscope_name name) {
    unless_observed([=] { append<RegionBegin>(0, name); },
                    [=] {
                        if (observer::begin_region(name)) append<RegionBegin>(0, name);
                    });
}

void taskscope_region_begin_sized(taskscope_name name, uint32_t m, uint32_t n, uint32_t k, uint64_t flops,
                                  uint64_t bytes) {
    if (observer::active() && !observer::begin_region(name)) return;
    append<CallBegin>(0, name, m, n, k, low_word(flops), high_word(flops), low_word(bytes), high_word(bytes));
}

void taskscope_region_end(void) {
    unless_observed([] { append<RegionEnd>(0); },
                    [] {
                        if (observer::keeps_open_region()) append<RegionEnd>(0);
                        observer::end_region();
                    });
}

void taskscope_mark_sequence(int64_t sequence) {
    append_wide<Mark>(TASKSCOPE_ATTRIBUTE_SEQUENCE, static_cast<std::uint64_t>(sequence));
}
void taskscope_mark_iteration(int64_t iteration) {
    const auto bits = static_cast<std::uint64_t>(iteration);
    append_extension<TimedExtension>(wire::ExtensionKind::IterationBegin, bits);
    append_wide<Mark>(TASKSCOPE_ATTRIBUTE_ITERATION, bits);
}

void taskscope_counter(taskscope_name name, double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    append<Counter>(0, name, low_word(bits), high_word(bits));
}

void taskscope_runtime_describe(const taskscope_runtime_info* info) {
    if (info == nullptr || info->size < sizeof *info) return;
    observer::note_runtime(info->flags);
    recorder::stop_following_threads();
    define<Runtime>(0, taskscope_intern(info->name), taskscope_intern(info->version), taskscope_intern(info->scheduler),
                    info->policy, info->flags, info->inline_limit);
}

void taskscope_memory_node(uint32_t node, const char* name) { define<MemoryNode>(node, taskscope_intern(name)); }
void taskscope_warn(const char* text) { define<Warning>(0, taskscope_intern(text)); }
void taskscope_edges_unobserved(const char* because) {
    define<Warning>(wire::kWarningOfEdges, taskscope_intern(because));
}

void taskscope_driver_begin(const taskscope_worker_info* info) {
    if (is_whole(info)) observer::begin_driver(*info);
}

void taskscope_worker_begin(const taskscope_worker_info* info) {
    if (!is_whole(info)) return;
    observer::begin_worker(*info);
    recorder::stop_following_threads();
    append<WorkerBegin>(0, info->id, taskscope_intern(info->name), taskscope_intern(info->kind), info->memory_node,
                        info->dedicated);
}

void taskscope_worker_end(void) {
    append<WorkerEnd>(0);
    observer::end_worker();
}

void taskscope_state_begin(taskscope_state state) {
    if (observer::active()) observer::begin_state(state);
    append<StateBegin>(0, static_cast<Word>(state));
}

void taskscope_state_end(void) {
    append<StateEnd>(0);
    if (observer::active()) observer::end_wait_or_state();
}

void taskscope_runtime_enter(void) { append<RuntimeEnter>(0); }
void taskscope_runtime_leave(void) { append<RuntimeLeave>(0); }

taskscope_task taskscope_task_submit(taskscope_name kernel, uint32_t kind_and_flags) {
    if (observer::active()) return observer::submit(kernel, kind_and_flags);
    return append<TaskSubmit>(0, wire::submission_word(kernel, kind_and_flags));
}

void taskscope_task_access(uint64_t data, taskscope_access mode) {
    if (!describes_a_kept_task()) return;
    if (high_word(data) == 0) {
        append<Access32>(mode, low_word(data));
    } else {
        append_wide<Access64>(mode, data);
    }
}

void taskscope_task_set(taskscope_attribute attribute, int64_t value) {
    if (describes_a_kept_task()) append_wide<TaskAttribute>(attribute, static_cast<std::uint64_t>(value));
}

void taskscope_data_size(uint64_t data, uint64_t bytes) {
    append<DataSize>(0, low_word(data), high_word(data), low_word(bytes), high_word(bytes));
}

void taskscope_task_ready(taskscope_task task) {
    if (recorder::is_recorded(task)) append_wide<TaskReady>(0, task);
    if (observer::active()) observer::ready(task);
}

void taskscope_task_queued(taskscope_task task, uint32_t worker) {
    if (recorder::is_recorded(task)) append_extension<TimedExtension>(wire::ExtensionKind::TaskQueued, task, worker);
}

void taskscope_task_cancel(taskscope_task task) {
    if (recorder::is_recorded(task)) append_extension<Extension>(wire::ExtensionKind::TaskCancel, task);
}

void taskscope_cancel_unstarted(void) { append_extension<Extension>(wire::ExtensionKind::TaskCancel, 0); }

void taskscope_task_begin(taskscope_task task) {
    unless_observed([=] { append_wide<TaskBegin>(0, task); },
                    [=] {
                        observer::begin_task(task);
                        append_wide<TaskBegin>(0, recorded_or_0(task));
                    });
}

taskscope_task taskscope_part_begin(taskscope_task whole) {
    return observer::active() ? observer::begin_part(whole) : recorder::append_part(whole);
}

void taskscope_task_suspend(void) {
    append<TaskSuspend>(0);
    if (observer::active()) observer::leave_task(false);
}

void taskscope_task_end(void) {
    unless_observed([] { append<TaskEnd>(0); },
                    [] {
                        append<TaskEnd>(0);
                        observer::leave_task(true);
                    });
}

void taskscope_task_launch(taskscope_task task) {
    if (observer::active()) observer::launch(task);
    append_wide<TaskLaunch>(0, recorded_or_0(task));
}

void taskscope_task_complete(taskscope_task task) {
    append_wide<TaskComplete>(0, recorded_or_0(task));
    if (observer::active()) observer::complete(task);
}

void taskscope_task_release(taskscope_task task) { append_wide<TaskRelease>(0, task); }
void taskscope_task_alone(void) { append<TaskAlone>(0); }

void taskscope_task_depends(taskscope_task task, taskscope_task predecessor) {
    append<TaskDepends>(0, low_word(task), high_word(task), low_word(predecessor), high_word(predecessor));
}

void taskscope_task_tag(taskscope_task task, uint32_t space, uint64_t tag) {
    append<TaskTag>(space & kSpaceMask, low_word(task), high_word(task), low_word(tag), high_word(tag));
}

void taskscope_tag_depends(uint32_t space, uint64_t tag, uint64_t predecessor, taskscope_edge edge) {
    append<TagDepends>(0, (space & kSpaceMask) | static_cast<Word>(edge) << 8, low_word(tag), high_word(tag),
                       low_word(predecessor), high_word(predecessor));
}

void taskscope_tag_forget(uint32_t space, uint64_t tag) {
    append<TagForget>(0, space & kSpaceMask, low_word(tag), high_word(tag));
}

void taskscope_wait_begin(taskscope_wait kind) {
    append<WaitBegin>(0, static_cast<Word>(kind));
    if (observer::active()) observer::begin_wait();
}

void taskscope_wait_end(void) {
    if (observer::active()) observer::end_wait_or_state();
    append<WaitEnd>(0);
}

void taskscope_wait_for_task(taskscope_task task) { append_wide<WaitForTask>(0, task); }
void taskscope_wait_for_tag(uint32_t space, uint64_t tag) { append_wide<WaitForTag>(space & kSpaceMask, tag); }
void taskscope_wait_for_sequence(int64_t sequence) {
    append_extension<Extension>(wire::ExtensionKind::WaitForSequence, static_cast<std::uint64_t>(sequence));
}
void taskscope_group_begin(void) { append<GroupBegin>(0); }

void taskscope_transfer_begin(uint64_t id, uint64_t data, uint32_t from_node, uint32_t to_node, uint64_t bytes) {
    if (observer::active()) observer::begin_transfer(id, from_node, to_node, bytes);
    append<TransferBegin>(0, low_word(id), high_word(id), low_word(data), high_word(data), from_node, to_node,
                          low_word(bytes), high_word(bytes));
}

void taskscope_transfer_end(uint64_t id) {
    append_wide<TransferEnd>(0, id);
    if (observer::active()) observer::end_transfer(id);
}

}  // extern "C"
