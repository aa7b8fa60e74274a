// Whether a GPU could be observed on this machine.
#pragma once

#include <string>

namespace taskscope::launch {

inline constexpr const char* kCudaAdapter = "libtaskscope-cuda.so";

struct CudaSurvey {
    bool observable = false;
    std::string text;  // what was found, or what is missing and what to do about it
};

bool names_another_tool(const char* injection_variable);
// What keeps a CUDA program's GPU from us before it has even started; empty if nothing does.
std::string cuda_obstacle();
// What the slowest GPU's link to the host carries in practice; 0 if unknown. It may wake a GPU that sleeps.
double gpu_link_bytes_per_s();
// It loads the driver and CUPTI, and starts the driver.
CudaSurvey survey_cuda();

}  // namespace taskscope::launch
