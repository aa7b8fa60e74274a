// The C ABI: each function encodes its arguments as one record.
#include <taskscope/runtime.h>

#include <bit>

#include "recorder/definitions.hpp"
#include "recorder/names.hpp"
#include "recorder/thread_log.hpp"
#include "wire/record_writer.hpp"

using taskscope::recorder::append;
using taskscope::recorder::intern;
using taskscope::wire::high_word;
using taskscope::wire::low_word;
using taskscope::wire::Word;
using enum taskscope::wire::RecordType;

namespace {

namespace recorder = taskscope::recorder;
namespace wire = taskscope::wire;

constexpr Word kSpaceMask = 0xFF;

template <wire::RecordType Type>
std::uint64_t append_wide(Word argument, std::uint64_t value) {
    return append<Type>(argument, low_word(value), high_word(value));
}

template <wire::RecordType Type, typename... Words>
void define(Word argument, Words... words) {
    static_assert(wire::payload_field(Type) == sizeof...(Words));
    const recorder::Entry entry;
    if (entry.reentered() || !recorder::launcher_present()) return;
    const recorder::HostStateGuard host;
    const recorder::LockGuard guard(recorder::g_definitions_lock);
    const std::array<Word, 1 + sizeof...(Words)> record{wire::header_word(Type, argument), words...};
    recorder::add_definition(record);
}

}  // namespace

extern "C" {

int taskscope_recording(void) { return recorder::launcher_present() ? 1 : 0; }

taskscope_name taskscope_intern(const char* text) { return intern(text, nullptr, nullptr); }

taskscope_name taskscope_intern_code(const char* text, const void* function, const void* site) {
    return intern(text, function, site);
}

void taskscope_region_begin(taskscope_name name) { append<RegionBegin>(0, name); }
void taskscope_region_end(void) { append<RegionEnd>(0); }

void taskscope_counter(taskscope_name name, double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    append<Counter>(0, name, low_word(bits), high_word(bits));
}

void taskscope_runtime_describe(const taskscope_runtime_info* info) {
    if (info == nullptr || info->size < sizeof *info) return;
    define<Runtime>(0, taskscope_intern(info->name), taskscope_intern(info->version), taskscope_intern(info->scheduler),
                    info->policy, info->flags, info->inline_limit);
}

void taskscope_memory_node(uint32_t node, const char* name) { define<MemoryNode>(node, taskscope_intern(name)); }
void taskscope_warn(const char* text) { define<Warning>(0, taskscope_intern(text)); }

void taskscope_driver_begin(const taskscope_worker_info* /*info*/) {}
void taskscope_task_launch(taskscope_task task) { append_wide<TaskLaunch>(0, task); }
void taskscope_task_complete(taskscope_task task) { append_wide<TaskComplete>(0, task); }

void taskscope_worker_begin(const taskscope_worker_info* info) {
    if (info == nullptr || info->size < offsetof(taskscope_worker_info, device)) return;
    append<WorkerBegin>(0, info->id, taskscope_intern(info->name), taskscope_intern(info->kind), info->memory_node,
                        info->dedicated);
}

void taskscope_worker_end(void) { append<WorkerEnd>(0); }
void taskscope_state_begin(taskscope_state state) { append<StateBegin>(0, static_cast<Word>(state)); }
void taskscope_state_end(void) { append<StateEnd>(0); }
void taskscope_runtime_enter(void) { append<RuntimeEnter>(0); }
void taskscope_runtime_leave(void) { append<RuntimeLeave>(0); }

taskscope_task taskscope_task_submit(taskscope_name kernel, uint32_t kind_and_flags) {
    constexpr Word kFlagMask = (1U << wire::kSubmitFlagBits) - 1;
    return append<TaskSubmit>(0, kernel << wire::kSubmitFlagBits | (kind_and_flags & kFlagMask));
}

void taskscope_task_access(uint64_t data, taskscope_access mode) {
    if (high_word(data) == 0) {
        append<Access32>(mode, low_word(data));
    } else {
        append_wide<Access64>(mode, data);
    }
}

void taskscope_task_set(taskscope_attribute attribute, int64_t value) {
    append_wide<TaskAttribute>(attribute, static_cast<std::uint64_t>(value));
}

void taskscope_data_size(uint64_t data, uint64_t bytes) {
    append<DataSize>(0, low_word(data), high_word(data), low_word(bytes), high_word(bytes));
}

void taskscope_task_ready(taskscope_task task) { append_wide<TaskReady>(0, task); }
void taskscope_task_begin(taskscope_task task) { append_wide<TaskBegin>(0, task); }
taskscope_task taskscope_part_begin(taskscope_task whole) { return append_wide<PartBegin>(0, whole); }
void taskscope_task_suspend(void) { append<TaskSuspend>(0); }
void taskscope_task_end(void) { append<TaskEnd>(0); }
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

void taskscope_wait_begin(taskscope_wait kind) { append<WaitBegin>(0, static_cast<Word>(kind)); }
void taskscope_wait_for_task(taskscope_task task) { append_wide<WaitForTask>(0, task); }
void taskscope_wait_for_tag(uint32_t space, uint64_t tag) { append_wide<WaitForTag>(space & kSpaceMask, tag); }
void taskscope_wait_end(void) { append<WaitEnd>(0); }
void taskscope_group_begin(void) { append<GroupBegin>(0); }

void taskscope_transfer_begin(uint64_t id, uint64_t data, uint32_t from_node, uint32_t to_node, uint64_t bytes) {
    const std::array<Word, 8> payload{low_word(id), high_word(id), low_word(data),  high_word(data),
                                      from_node,    to_node,       low_word(bytes), high_word(bytes)};
    recorder::append_slowly(TransferBegin, 0, payload);
}

void taskscope_transfer_end(uint64_t id) { append_wide<TransferEnd>(0, id); }

}  // extern "C"
