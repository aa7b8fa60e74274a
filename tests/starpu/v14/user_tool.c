/* A StarPU 1.4 profiling tool of the user's own, which counts tasks and drivers. */
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int counts[starpu_prof_tool_event_user_end + 1];

static void count(struct starpu_prof_tool_info* info, union starpu_prof_tool_event_info* event,
                  struct starpu_prof_tool_api_info* api) {
    (void)event;
    (void)api;
    counts[info->event_type]++;
    if (info->event_type != starpu_prof_tool_event_terminate) return;
    (void)fprintf(stderr, "the tool saw %d tasks and %d drivers\n", counts[starpu_prof_tool_event_end_cpu_exec],
                  counts[starpu_prof_tool_event_driver_init_end]);
}

void starpu_prof_tool_library_register(starpu_prof_tool_entry_register_func add,
                                       starpu_prof_tool_entry_register_func remove) {
    (void)remove;
    add(starpu_prof_tool_event_end_cpu_exec, count, starpu_prof_tool_command_reg);
    add(starpu_prof_tool_event_driver_init_end, count, starpu_prof_tool_command_reg);
    add(starpu_prof_tool_event_terminate, count, starpu_prof_tool_command_reg);
}
