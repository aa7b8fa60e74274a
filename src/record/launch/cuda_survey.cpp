#include "record/launch/cuda_survey.hpp"

#include <fmt/core.h>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"
#include "inproc/wire/cupti_search.hpp"

namespace taskscope::launch {
namespace {

void* open_driver() { return dlopen("libcuda.so.1", RTLD_LAZY); }

// -1 if the library lacks it.
template <typename Argument>
int call_in(void* library, const char* name, Argument argument) {
    const auto function = reinterpret_cast<int (*)(Argument)>(dlsym(library, name));
    return function != nullptr ? function(argument) : -1;
}

// 0 if there is none.
double number_in(const std::filesystem::path& file) {
    double number = 0;
    std::ifstream(file) >> number;
    return number;
}

}  // namespace

// An idle link slows down, so its speed is the highest that both ends have. A virtual machine may hide the host's end.
double gpu_link_bytes_per_s() {
    constexpr double kPayloadShare = 0.8;
    double slowest = 0;
    std::error_code absent;
    for (const std::filesystem::path gpu : std::filesystem::directory_iterator("/sys/bus/pci/drivers/nvidia", absent)) {
        const double own = number_in(gpu / "max_link_speed");
        const double port = number_in(gpu / "../max_link_speed");
        const double lanes = number_in(gpu / "current_link_width");
        const double gigabits = (port > 0 ? std::min(own, port) : own) * lanes;
        // With one lane, as on Grace Hopper, data goes another way.
        if (lanes > 1 && gigabits > 0 && (slowest == 0 || gigabits < slowest)) slowest = gigabits;
    }
    return kPayloadShare * slowest * 1e9 / 8;
}

bool names_another_tool(const char* injection_variable) {
    const char* tool = std::getenv(injection_variable);
    return tool != nullptr && *tool != '\0' && !std::string_view(tool).ends_with(kCudaAdapter);
}

std::string cuda_obstacle() {
    if (open_driver() == nullptr)
        return "this machine has no CUDA driver (libcuda.so.1 does not load), so a program finds no GPU, traced or not";
    return names_another_tool("CUDA_INJECTION64_PATH")
               ? "CUDA_INJECTION64_PATH names another tool, and the driver takes only one; unset it"
               : "";
}

CudaSurvey survey_cuda() {
    if (std::string obstacle = cuda_obstacle(); !obstacle.empty()) return {false, std::move(obstacle)};
    void* driver = open_driver();
    int devices = 0;
    if (const int error = call_in(driver, "cuInit", 0U);
        error != 0 || call_in(driver, "cuDeviceGetCount", &devices) != 0 || devices <= 0)
        return {false,
                fmt::format("the driver finds no GPU (error {}); on a cluster, ask the scheduler for one", error)};
    const std::string found = count_of(static_cast<std::uint64_t>(devices), "GPU");
    void* cupti = wire::open_cupti(nullptr, wire::major_release_of(driver));
    if (cupti == nullptr)
        return {false, fmt::format("{}, but no libcupti.so loads, unless a program brings its own; put its directory "
                                   "in LD_LIBRARY_PATH, or the file in {}",
                                   found, wire::kCuptiVariable)};
    if (!wire::suits_driver(cupti, wire::major_release_of(driver)))
        return {false,
                fmt::format("{}, but CUPTI is newer than the driver; name another in {}", found, wire::kCuptiVariable)};
    std::uint32_t version = 0;
    if (call_in(cupti, "cuptiGetVersion", &version) != 0 || !wire::is_known_cupti(version))
        return {false,
                fmt::format(
                    "{}, but CUPTI has the interface version {}, and taskscope knows those of CUDA {}; name one in {}",
                    found, version, wire::kKnownCuptiReleases, wire::kCuptiVariable)};
    return {true, fmt::format("{} can be observed, through version {} of CUPTI's interface", found, version)};
}

}  // namespace taskscope::launch
