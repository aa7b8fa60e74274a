/* One way of calling StarPU per case, beyond those of Debian's examples. */
#include "starpu_work.h"

SLEEPING_CODELET(step);

static struct starpu_task* build(double microseconds) { return starpu_task_build(&step, LASTING(microseconds)); }

static void CL_CALLBACK sleep_on_device(void* unused) {
    (void)unused;
    sleep_for(30000);
}

static void enqueue(void* buffers[], void* argument) {
    (void)buffers;
    (void)argument;
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    int unused = 0;
    if (clEnqueueNativeKernel(queue, sleep_on_device, &unused, sizeof unused, 0, NULL, NULL, 0, NULL, NULL) !=
        CL_SUCCESS)
        abort();
}

/* Each function returns at once, and the next is launched while the device is busy. Prints StarPU's own total. */
static void asynchronous(void) {
    static struct starpu_codelet codelet = {
        .name = "kernel", .opencl_funcs = {enqueue}, .opencl_flags = {STARPU_OPENCL_ASYNC}};
    starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    struct starpu_task* tasks[6];
    for (int i = 0; i < 6; i++) {
        tasks[i] = starpu_task_build(&codelet, 0);
        tasks[i]->destroy = 0;
        check(starpu_task_submit(tasks[i]));
    }
    starpu_task_wait_for_all();
    double total_us = 0;
    for (int i = 0; i < 6; i++) {
        total_us +=
            starpu_timing_timespec_delay_us(&tasks[i]->profiling_info->start_time, &tasks[i]->profiling_info->end_time);
        starpu_task_destroy(tasks[i]);
    }
    printf("%.0f\n", total_us * 1e3);
}

/* Five diamonds, whose task objects take each other's addresses: 20 tasks and 20 edges. Then one task more. */
static void declared(void) {
    for (starpu_tag_t tag = 0; tag < 10; tag += 2) {
        struct starpu_task* tasks[] = {build(100), build(100), build(100), build(100)};
        tasks[0]->use_tag = tasks[2]->use_tag = 1;
        tasks[0]->tag_id = tag;
        tasks[2]->tag_id = tag + 1;
        starpu_task_declare_deps(tasks[1], 1, tasks[0]);
        starpu_task_declare_deps(tasks[3], 2, tasks[1], tasks[2]);
        starpu_tag_declare_deps(tag + 1, 1, tag);
        for (int i = 0; i < 4; i++) check(starpu_task_submit(tasks[i]));
        starpu_task_wait_for_all();
    }
    check(starpu_task_insert(&step, LASTING(100)));
}

/* No edges, yet each wait puts the next task behind the one before: the span is four sleeps. */
static void waits(void) {
    struct starpu_task* tasks[] = {build(20000), build(20000), build(20000), build(20000)};
    tasks[0]->synchronous = 1;
    check(starpu_task_submit(tasks[0]));
    tasks[1]->detach = 0;
    check(starpu_task_submit(tasks[1]));
    check(starpu_task_wait(tasks[1]));
    tasks[2]->use_tag = 1;
    check(starpu_task_submit(tasks[2]));
    check(starpu_tag_wait(0));
    check(starpu_task_submit(tasks[3]));
}

static void release(void* handle) { starpu_data_release(handle); }

/* The acquisition orders the two readers, which is no edge. */
static void acquire_later(starpu_data_handle_t handle) {
    check(starpu_task_insert(&step, STARPU_R, handle, LASTING(30000)));
    check(starpu_data_acquire_cb(handle, STARPU_RW, release, handle));
    check(starpu_task_insert(&step, STARPU_R, handle, LASTING(30000)));
}

static void second_context(starpu_data_handle_t handle) {
    int worker = 0;
    unsigned context = starpu_sched_ctx_create(&worker, 1, "second", STARPU_SCHED_CTX_POLICY_NAME, "prio", 0);
    for (int i = 0; i < 4; i++)
        check(starpu_task_insert(&step, STARPU_SCHED_CTX, context, STARPU_RW, handle, LASTING(100)));
    starpu_task_wait_for_all();
    starpu_sched_ctx_delete(context);
}

/* Every worker takes part in each task. */
static void parallel(starpu_data_handle_t handle) {
    static struct starpu_codelet codelet = {.name = "shared",
                                            .type = STARPU_SPMD,
                                            .max_parallelism = 2,
                                            .cpu_funcs = {sleep_kernel},
                                            .nbuffers = STARPU_VARIABLE_NBUFFERS};
    for (int i = 0; i < 10; i++) {
        check(starpu_task_insert(&codelet, STARPU_EXECUTE_ON_WORKER, starpu_worker_get_count(), STARPU_RW, handle,
                                 LASTING(1000)));
    }
}

static void prologue(void* unused) {
    (void)unused;
    sleep_for(10000);
}

static void popped(void* unused) {
    (void)unused;
    sleep_for(10000);
}

#if STARPU_MINOR_VERSION >= 4
static void epilogue(void* unused) {
    (void)unused;
    sleep_for(10000);
}
#endif

static void of_codelet(void* unused) {
    (void)unused;
    if (starpu_task_get_current()->callback_func != NULL) abort();
}

static void report(void* text) {
    if (starpu_task_get_current()->callback_func != report) abort();
    puts(text);
    sleep_for(10000);
}

/* A chain of three with every kind of callback; one object submitted twice; an empty task; and a codelet's callback. */
static void callbacks(starpu_data_handle_t handle) {
    check(starpu_data_acquire(handle, STARPU_W));
    for (int i = 0; i < 3; i++) {
        struct starpu_task* task = starpu_task_build(&step, STARPU_RW, handle, LASTING(1000));
        task->prologue_callback_func = prologue;
        task->prologue_callback_pop_func = popped;
#if STARPU_MINOR_VERSION >= 4
        task->epilogue_callback_func = epilogue;
#endif
        check(starpu_task_submit(task));
    }
    starpu_data_release(handle); /* which runs the first prologue on this thread */
    starpu_task_wait_for_all();
    struct starpu_task* reused = build(1000);
    reused->detach = reused->destroy = 0;
    reused->callback_func = report;
    for (int i = 0; i < 2; i++) {
        reused->callback_arg = i == 0 ? "first" : "second";
        check(starpu_task_submit(reused));
        check(starpu_task_wait(reused));
        if (reused->callback_func != report) abort();
    }
    starpu_task_destroy(reused);
    starpu_create_callback_task(report, "empty");
    static struct starpu_codelet calling = {
        .name = "calling", .cpu_funcs = {sleep_kernel}, .callback_func = of_codelet};
    check(starpu_task_insert(&calling, LASTING(1000)));
}

/* Three vectors of 4,000 bytes. The device gets the first two, and the CPU then fetches the third. */
static void volumes(void) {
    static struct starpu_codelet on_device = {
        .name = "on_device", .opencl_funcs = {sleep_kernel}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    static float cells[3][1000];
    starpu_data_handle_t vectors[3];
    for (int i = 0; i < 3; i++)
        starpu_vector_data_register(&vectors[i], STARPU_MAIN_RAM, (uintptr_t)cells[i], 1000, sizeof(float));
    for (int i = 0; i < 2; i++)
        check(starpu_task_insert(&on_device, STARPU_R, vectors[0], STARPU_RW, vectors[1], STARPU_W, vectors[2],
                                 LASTING(1000)));
    check(starpu_task_insert(&step, STARPU_R, vectors[0], STARPU_R, vectors[2], LASTING(1000)));
    for (int i = 0; i < 3; i++) starpu_data_unregister(vectors[i]);
}

static void independent(void) {
    for (int i = 0; i < 40; i++) check(starpu_task_submit(build(5000)));
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    check(starpu_init(NULL));
    starpu_data_handle_t handle;
    register_handles(&handle, 1);
    if (strcmp(argv[1], "asynchronous") == 0) asynchronous();
    if (strcmp(argv[1], "declared") == 0) declared();
    if (strcmp(argv[1], "waits") == 0) waits();
    if (strcmp(argv[1], "acquire_later") == 0) acquire_later(handle);
    if (strcmp(argv[1], "second_context") == 0) second_context(handle);
    if (strcmp(argv[1], "parallel") == 0) parallel(handle);
    if (strcmp(argv[1], "callbacks") == 0) callbacks(handle);
    if (strcmp(argv[1], "volumes") == 0) volumes();
    if (strcmp(argv[1], "independent") == 0) independent();
    finish(&handle, 1);
    return 0;
}
