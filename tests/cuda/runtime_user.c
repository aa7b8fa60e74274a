/* Uses CUDA's runtime, which the build links statically or as a shared library. */
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
    int devices = 0;
    void* memory = NULL;
    cudaError_t error = cudaGetDeviceCount(&devices);
    if (error == cudaSuccess) error = cudaMalloc(&memory, 4096);
    if (error == cudaSuccess) error = cudaMemset(memory, 1, 4096);
    if (error == cudaSuccess) error = cudaDeviceSynchronize();
    printf("%s\n", cudaGetErrorName(error));
    return 0;
}
