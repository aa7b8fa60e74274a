// What we remember of StarPU's tasks and data handles. Both reuse addresses, so each gets a number.
#pragma once

#include <taskscope/runtime.h>

#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/starpu/library.hpp"

namespace taskscope::adapters::starpu {

enum TagSpace : std::uint32_t {
    kUserTags,
    kTaskObjects,  // dependencies are declared between task objects, before they are submitted and for every submission
    kReductions    // a handle's number, carried by the tasks that combine its replicates
};

// StarPU 1.3 turns the program's own access to data into empty tasks, which we record when it orders them.
enum class Role : std::uint8_t { Ordinary, AlreadyRecorded, ReleasesData };

struct TaskState {
    taskscope_task latest;  // its last submission; with ReleasesData, the control task that holds the data
    std::uint64_t tag;
    Role role;
    bool submitted;
    bool started;                  // since its last submission
    bool has_callback_of_codelet;  // we gave it a stand-in for that
};

struct Holder;

struct DataState {
    std::uint64_t number;  // 0 until it needs one
    bool size_recorded;
    bool ever_reduced;
    Holder* first_holder;  // StarPU 1.4: the program's acquisitions, in the order in which it will release them
    Holder* last_holder;
};

static_assert(sizeof(starpu_task) >= 256);
inline AddressMap<TaskState, 8> g_tasks;
inline AddressMap<DataState, 8> g_data;

std::uint64_t number_of(starpu_data_handle_t handle);
void record_access(starpu_data_handle_t handle, taskscope_access mode);
taskscope_access ordered_access(unsigned mode);
taskscope_access unordered_access(unsigned mode);
// Begins a wait that includes any reduction into the handle.
void begin_wait_for(starpu_data_handle_t handle);

// `reduced` is the handle whose reduction the task helps to finish, if any.
void record_submission(starpu_task* task, bool honours_order, starpu_data_handle_t reduced);

// From when it is ready until it has entered a queue.
inline thread_local taskscope_task t_being_pushed;

// Called at submission; and for a task with a body, the second once that has run, since it may set its own callback.
void watch_prologues(starpu_task& task);
void watch_callbacks(starpu_task& task);

// Each version defines these two.
bool has_size(starpu_data_handle_t handle);
// Called before the program uses a task object: drops what we know of an earlier one at that address.
void forget_if_new(starpu_task* task);

}  // namespace taskscope::adapters::starpu
