/* Each task reports two kernels through <taskscope/devices.h>, as if it had launched them. */
#include <starpu.h>
#include <sys/syscall.h>
#include <taskscope/devices.h>
#include <unistd.h>

static void launch(const char* name, useconds_t length_us) {
    static uint32_t calls;
    taskscope_device_activity activity = {.size = sizeof activity,
                                          .kind = TASKSCOPE_DEVICE_CALL,
                                          .name = taskscope_intern("launch"),
                                          .correlation = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED),
                                          .thread = (uint32_t)syscall(SYS_gettid),
                                          .stream = (uint32_t)starpu_worker_get_id()};
    activity.begin = activity.end = taskscope_device_clock();
    taskscope_device_report(&activity);
    usleep(length_us);
    activity.kind = TASKSCOPE_DEVICE_KERNEL;
    activity.name = taskscope_intern(name);
    activity.end = taskscope_device_clock();
    taskscope_device_report(&activity);
}

static void body(void* buffers[], void* argument) {
    (void)buffers;
    (void)argument;
    launch("prologue", 1);
    launch("multiply", 50000);
}

int main(void) {
    struct starpu_codelet codelet = {.cpu_funcs = {body}, .name = "gemm"};
    const taskscope_device_activity start = {.size = sizeof start, .kind = TASKSCOPE_DEVICE_START};
    const taskscope_device_activity end = {.size = sizeof end, .kind = TASKSCOPE_DEVICE_END};
    if (starpu_init(NULL) != 0) return 1;
    taskscope_device_report(&start);
    for (int i = 0; i < 6; i++) starpu_task_insert(&codelet, 0);
    starpu_task_wait_for_all();
    starpu_shutdown();
    taskscope_device_report(&end);
    return 0;
}
