/* Programs with known graphs: programs CASE [VARIANT]. They use the driver and PTX, so they need no CUDA compiler.
 * The part to look at is in the NVTX range "timed". */
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kUs = 1000, kMs = 1000000 };

static const char* g_variant = "";
static CUcontext g_context;

static void check(CUresult result, int line) {
    if (result == CUDA_SUCCESS) return;
    printf("error %d in line %d\n", result, line);
    exit(1);
}
#define OK(call) check(call, __LINE__)

static int is(const char* variant) { return strcmp(g_variant, variant) == 0; }

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void host_work(double length_ns) {
    const double end_ns = now_ns() + length_ns;
    while (now_ns() < end_ns) continue;
}

/* It spins for as many nanoseconds as its argument says. */
static CUfunction kernel(const char* name) {
    char text[600];
    (void)snprintf(text, sizeof text,
                   ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry %s(.param .u64 length) {\n"
                   ".reg .b64 now, until; .reg .pred more;\nld.param.u64 until, [length];\n"
                   "mov.u64 now, %%globaltimer;\nadd.u64 until, until, now;\n"
                   "again: mov.u64 now, %%globaltimer;\nsetp.lt.u64 more, now, until;\n@more bra again;\nret;\n}\n",
                   name);
    CUmodule module = NULL;
    CUfunction function = NULL;
    OK(cuModuleLoadData(&module, text));
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static void launch(CUfunction function, CUstream stream, uint64_t length_ns) {
    void* arguments[] = {&length_ns};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
}

static CUstream stream_with(unsigned flags) {
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, flags));
    return stream;
}

static CUevent new_event(void) {
    CUevent event = NULL;
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    return event;
}

static void follow(CUstream waiting, CUstream other, CUevent event) {
    OK(cuEventRecord(event, other));
    OK(cuStreamWaitEvent(waiting, event, 0));
}

static CUgraphNode add_kernel(CUgraph graph, CUfunction function, uint64_t length_ns, const CUgraphNode* after) {
    void* arguments[] = {&length_ns};
    const CUDA_KERNEL_NODE_PARAMS parameters = {.func = function,
                                                .gridDimX = 1,
                                                .gridDimY = 1,
                                                .gridDimZ = 1,
                                                .blockDimX = 1,
                                                .blockDimY = 1,
                                                .blockDimZ = 1,
                                                .kernelParams = arguments};
    CUgraphNode node = NULL;
    OK(cuGraphAddKernelNode(&node, graph, after, after != NULL ? 1 : 0, &parameters));
    return node;
}

/* Events make a diamond of fork, left, right and join. `legacy` follows that, but not `aside`, and `resumed` follows
 * it. The host then waits for each of three more. The path is 14 ms. */
static void diamond(void) {
    enum { kFork, kLeft, kRight, kJoin, kAside, kLegacy, kResumed, kAfterEvent, kAfterStream, kAfterCopy, kCount };
    const char* names[] = {"fork",   "left",    "right",       "join",         "aside",
                           "legacy", "resumed", "after_event", "after_stream", "after_copy"};
    CUfunction kernels[kCount];
    for (int i = 0; i < kCount; i++) kernels[i] = kernel(names[i]);
    CUstream trunk = stream_with(CU_STREAM_DEFAULT);
    CUstream left = stream_with(CU_STREAM_DEFAULT);
    CUstream right = stream_with(CU_STREAM_DEFAULT);
    CUstream apart = stream_with(CU_STREAM_NON_BLOCKING);
    CUevent event = new_event();
    CUdeviceptr memory = 0;
    char result[4096];
    OK(cuMemAlloc(&memory, sizeof result));
    nvtxRangePushA("timed");
    launch(kernels[kFork], trunk, 2UL * kMs);
    follow(left, trunk, event);
    OK(cuStreamWaitEvent(right, event, 0));
    launch(kernels[kLeft], left, 3UL * kMs);
    launch(kernels[kRight], right, 5UL * kMs);
    follow(trunk, left, event);
    follow(trunk, right, event);
    launch(kernels[kJoin], trunk, kMs);
    launch(kernels[kAside], apart, 4UL * kMs);
    launch(kernels[kLegacy], NULL, 2UL * kMs);
    launch(kernels[kResumed], left, kMs);
    OK(cuEventRecord(event, left));
    OK(cuEventSynchronize(event));
    launch(kernels[kAfterEvent], apart, kMs);
    while (is("polling") && cuStreamQuery(apart) != CUDA_SUCCESS) continue;
    if (!is("polling")) OK(cuStreamSynchronize(apart));
    launch(kernels[kAfterStream], right, kMs);
    OK(cuMemcpyDtoH(result, memory, sizeof result));
    launch(kernels[kAfterCopy], apart, kMs);
}

/* Twice a diamond that joins in an empty node, between two kernels. The path is 18 ms. */
static void graph_diamond(void) {
    CUstream stream = stream_with(CU_STREAM_NON_BLOCKING);
    CUfunction before = kernel("before");
    CUfunction after = kernel("after");
    CUgraph graph = NULL;
    CUgraphNode empty = NULL;
    CUgraphExec ready = NULL;
    OK(cuGraphCreate(&graph, 0));
    CUgraphNode fork = add_kernel(graph, kernel("fork"), 2UL * kMs, NULL);
    const CUgraphNode sides[] = {add_kernel(graph, kernel("left"), 3UL * kMs, &fork),
                                 add_kernel(graph, kernel("right"), 5UL * kMs, &fork)};
    OK(cuGraphAddEmptyNode(&empty, graph, sides, 2));
    add_kernel(graph, kernel("join"), kMs, &empty);
    OK(cuGraphInstantiateWithFlags(&ready, graph, 0));
    nvtxRangePushA("timed");
    launch(before, stream, kMs);
    for (int i = 0; i < 2; i++) OK(cuGraphLaunch(ready, stream));
    launch(after, stream, kMs);
}

/* 5,000 kernels of 1 us. The twin "graph" launches a hundred at once. It prints the nanoseconds for each to stderr. */
static void launch_bound(void) {
    CUstream stream = stream_with(CU_STREAM_DEFAULT);
    CUfunction tiny = kernel("_Z4tinym");
    CUgraph graph = NULL;
    CUgraphNode last = NULL;
    CUgraphExec ready = NULL;
    OK(cuGraphCreate(&graph, 0));
    for (int i = 0; i < 100; i++) last = add_kernel(graph, tiny, kUs, i > 0 ? &last : NULL);
    OK(cuGraphInstantiateWithFlags(&ready, graph, 0));
    nvtxRangePushA("timed");
    const double begin_ns = now_ns();
    for (int i = 0; i < 5000; i += is("graph") ? 100 : 1)
        is("graph") ? OK(cuGraphLaunch(ready, stream)) : launch(tiny, stream, kUs);
    (void)fprintf(stderr, "%.0f\n", (now_ns() - begin_ns) / 5000);
}

/* 100 times 400 us on the host and on the device. The twin "async" never waits; "reading" needs each result. */
static void needless_sync(void) {
    CUstream stream = stream_with(CU_STREAM_DEFAULT);
    CUfunction step = kernel("step");
    CUdeviceptr memory = 0;
    void* result = NULL;
    OK(cuMemAlloc(&memory, 8));
    OK(cuMemAllocHost(&result, 8));
    nvtxRangePushA("timed");
    for (int i = 0; i < 100; i++) {
        nvtxRangePushA("prepare");
        host_work(400.0 * kUs);
        nvtxRangePop();
        launch(step, stream, 400UL * kUs);
        if (is("reading")) OK(cuMemcpyDtoHAsync(result, memory, 8, stream));
        if (!is("async")) OK(cuStreamSynchronize(stream));
    }
}

/* 16 pieces go in, are worked on, and come out. "pinned" changes the memory; "overlapped" also uses three streams. */
static void pageable_copies(void) {
    const size_t piece = 16 << 20;
    CUstream streams[] = {stream_with(CU_STREAM_DEFAULT), stream_with(CU_STREAM_DEFAULT),
                          stream_with(CU_STREAM_DEFAULT)};
    CUfunction process = kernel("process");
    CUdeviceptr memory = 0;
    static char pageable[3][16 << 20];
    void* host = pageable;
    OK(cuMemAlloc(&memory, 3 * piece));
    if (is("pinned") || is("overlapped")) OK(cuMemAllocHost(&host, 3 * piece));
    memset(host, 1, 3 * piece);
    nvtxRangePushA("timed");
    for (size_t i = 0; i < 16; i++) {
        const size_t place = is("overlapped") ? i % 3 : 0;
        OK(cuMemcpyHtoDAsync(memory + place * piece, (char*)host + place * piece, piece, streams[place]));
        launch(process, streams[place], kMs);
        OK(cuMemcpyDtoHAsync((char*)host + place * piece, memory + place * piece, piece, streams[place]));
    }
}

/* The second device waits 5 ms for the first. */
static void two_devices(void) {
    CUfunction first = kernel("first");
    CUstream stream = stream_with(CU_STREAM_DEFAULT);
    CUevent event = new_event();
    CUcontext other = NULL;
    CUdeviceptr memory = 0;
    OK(cuDevicePrimaryCtxRetain(&other, 1));
    OK(cuCtxSetCurrent(other));
    CUfunction second = kernel("second");
    CUstream other_stream = stream_with(CU_STREAM_DEFAULT);
    OK(cuMemAlloc(&memory, 64));
    nvtxRangePushA("timed");
    OK(cuMemsetD8Async(memory, 0, 64, other_stream));
    OK(cuCtxSetCurrent(g_context));
    launch(first, stream, 5UL * kMs);
    OK(cuEventRecord(event, stream));
    OK(cuCtxSetCurrent(other));
    OK(cuStreamWaitEvent(other_stream, event, 0));
    launch(second, other_stream, 5UL * kMs);
}

static void* launch_eight(void* function) {
    OK(cuCtxSetCurrent(g_context));
    for (int i = 0; i < 8; i++) launch(function, NULL, kMs);
    OK(cuCtxSynchronize());
    return NULL;
}

/* The main thread and others take turns, for 48 ms in all. */
static void turns(void) {
    CUfunction forward = kernel("forward");
    CUfunction backward = kernel("backward");
    nvtxRangePushA("timed");
    for (int i = 0; i < 3; i++) {
        pthread_t helper;
        launch_eight(forward);
        pthread_create(&helper, NULL, launch_eight, backward);
        pthread_join(helper, NULL);
    }
}

static void ignore(void) {}

/* As a profiler of the program's own does. */
static void subscribe(void) {
    void* cupti = dlopen(getenv("TASKSCOPE_CUPTI"), RTLD_LAZY);
    int (*subscribe_to)(void**, void (*)(void), void*) = NULL;
    void* subscriber = NULL;
    *(void**)&subscribe_to = dlsym(cupti, "cuptiSubscribe");
    printf("subscribing gives %d\n", subscribe_to(&subscriber, ignore, NULL));
}

static void ending(void) {
    CUfunction work = kernel("work");
    nvtxRangePushA("timed");
    launch_eight(work);
    if (is("subscribes-late")) subscribe();
    launch_eight(work);
    if (is("vanishes")) _exit(0);
}

int main(int argc, char** argv) {
#define CASE(function) \
    { #function, function }
    static const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {CASE(diamond),         CASE(graph_diamond), CASE(launch_bound), CASE(needless_sync),
                 CASE(pageable_copies), CASE(two_devices),   CASE(turns),        CASE(ending)};
    if (argc > 2) g_variant = argv[2];
    if (is("subscribes-early")) subscribe();
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&g_context, 0));
    OK(cuCtxSetCurrent(g_context));
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].run();
        OK(cuCtxSynchronize());
        printf("done, %d\n", nvtxRangePop());
        return 0;
    }
    return 2;
}
