// What we remember of StarPU's tasks and data handles. Both reuse addresses, so each gets a number when it is created.
#pragma once

#include <taskscope/runtime.h>

#include "adapters/common/address_map.hpp"
#include "adapters/starpu/library.hpp"

namespace taskscope::adapters::starpu {

enum TagSpace : std::uint32_t {
    kUserTags,
    kTaskObjects,  // dependencies are declared between task objects, before they are submitted and for every submission
    kReductions    // a handle's number, carried by the tasks that combine its replicates
};

// StarPU turns the program's own access to data into empty tasks, which we record when it orders them.
enum class Role : std::uint8_t { Ordinary, AlreadyRecorded, ReleasesData };

struct TaskState {
    taskscope_task latest;  // its last submission; with ReleasesData, the control task that holds the data
    std::uint64_t tag : 56;
    Role role : 8;
};

struct DataState {
    std::uint64_t number : 63;
    bool size_recorded : 1;
};

static_assert(sizeof(starpu_task) >= 256);
inline AddressMap<TaskState, 8> g_tasks;
inline AddressMap<DataState, 8> g_data;

// Set while StarPU submits the tasks that finish a reduction.
inline thread_local starpu_data_handle_t t_reducing;

void record_access(starpu_data_handle_t handle, taskscope_access mode);
taskscope_access ordered_access(unsigned mode);

}  // namespace taskscope::adapters::starpu
