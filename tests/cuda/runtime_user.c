/* Uses CUDA's runtime, which the build links statically or as a shared library. Without a CUDA compiler there are no
 * kernels: a copy in one stream follows a memset in another, and the host waits for it before it fetches a byte. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    printf("%s\n", cudaGetErrorName(error));
    exit(0);
}

int main(void) {
    const size_t half = 512 << 20;
    char* memory = NULL;
    char last = 0;
    cudaStream_t streams[2];
    cudaEvent_t filled = NULL;
    check(cudaMalloc((void**)&memory, 2 * half));
    for (int i = 0; i < 2; i++) check(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
    check(cudaEventCreate(&filled));
    check(cudaMemsetAsync(memory, 7, half, streams[0]));
    check(cudaEventRecord(filled, streams[0]));
    check(cudaStreamWaitEvent(streams[1], filled, 0));
    check(cudaMemcpyAsync(memory + half, memory, half, cudaMemcpyDeviceToDevice, streams[1]));
    check(cudaStreamSynchronize(streams[1]));
    check(cudaMemcpy(&last, memory + 2 * half - 1, 1, cudaMemcpyDeviceToHost));
    printf("%d\n", last);
    return 0;
}
