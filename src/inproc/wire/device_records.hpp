// What <taskscope/devices.h> records.
#pragma once

#include "inproc/wire/folds.hpp"

namespace taskscope::wire {

// In the definitions stream, and without further words: some threads have the record below.
inline constexpr ExtensionKind kHasDevices{29};

// As taskscope_device_activity.
struct __attribute__((packed, aligned(4))) DeviceActivity {
    static constexpr ExtensionKind kKind = ExtensionKind::DeviceActivity;

    ExtensionKind kind = kKind;
    Word activity = 0;  // its kind, and its flags above 8 bits
    Word name = 0;
    Word correlation = 0;
    Word thread = 0;
    Word device = 0;
    Word context = 0;
    Word stream = 0;
    Tick begin = 0;
    Tick end = 0;
    std::uint64_t bytes = 0;
    std::uint64_t object = 0;
    std::uint64_t other = 0;
};

}  // namespace taskscope::wire
