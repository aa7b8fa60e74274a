// The StarPU that the program has loaded: its public functions, and the one private layout that we rely on.
#pragma once

#include <starpu.h>

#if STARPU_MAJOR_VERSION != 1 || STARPU_MINOR_VERSION < 3 || STARPU_MINOR_VERSION > 4
#error "taskscope knows StarPU 1.3 and 1.4"
#endif

namespace taskscope::adapters::starpu {

// How struct _starpu_job starts.
struct Job {
    unsigned long job_id;
    starpu_task* task;
};

struct Library {
    decltype(&starpu_worker_get_id) worker_id;
    decltype(&starpu_worker_get_name) worker_name;
    decltype(&starpu_worker_get_type) worker_type;
    decltype(&starpu_worker_get_memory_node) worker_memory_node;
    decltype(&starpu_memory_nodes_get_count) memory_node_count;
    decltype(&starpu_memory_node_get_name) memory_node_name;
    decltype(&starpu_sched_ctx_get_sched_policy) scheduling_policy;
    decltype(&starpu_data_get_size) data_size;
    decltype(&starpu_data_get_sequential_consistency_flag) data_is_ordered;
    decltype(&starpu_worker_get_devid) worker_device;
    decltype(&starpu_task_get_implementation) implementation_of;
    decltype(&starpu_task_get_current) current_task;
#if STARPU_MINOR_VERSION >= 4
    decltype(&starpu_combined_worker_get_rank) rank_in_task;
    decltype(&starpu_sched_get_predefined_policies) predefined_policies;
    decltype(&starpu_data_get_interface_ops) data_interface;
    decltype(&starpu_data_get_nb_children) child_count;
    decltype(&starpu_data_get_child) child;
    unsigned (*current_context)();
#endif
    char version[32];
};

// Filled in before any hook runs.
extern Library g_starpu;

}  // namespace taskscope::adapters::starpu
