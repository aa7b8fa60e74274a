// What a summary keeps of a process's GPUs.
#pragma once

#include "engine/analysis/device_time.hpp"

namespace taskscope {

struct DeviceTotals {
    std::uint32_t device = 0;
    std::uint64_t streams = 0;
    std::uint64_t kernels = 0;  // NCCL's too
    std::uint64_t copies = 0;
    std::uint64_t memsets = 0;
    std::uint64_t copied_bytes = 0;
    PerCause<Ns> time;
    Ns busy_ns = 0;
    // The innermost region or call that the host was in while the device was idle for want of a launch, longest first.
    // The name is empty for code outside them.
    std::vector<std::pair<std::string, Ns>> host_ns;
};

struct DeviceProfile {
    std::vector<DeviceTotals> devices;
    StreamWaits stream_waits;
    std::uint64_t inferred_edges = 0;
};

DeviceProfile device_profile_of(const Process& process, std::span<const DeviceTime> times);

}  // namespace taskscope
