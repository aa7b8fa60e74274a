#include <gtest/gtest.h>
#include <sys/mman.h>

#include "base/file.hpp"
#include "inproc/drain/launcher_stream.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope {
namespace {

constexpr std::uint64_t kSecondNs = 1'000'000'000;
constexpr std::uint64_t kTicksPerSecond = 3 * kSecondNs;

// The ticks go on while the machine sleeps, and the monotonic clock does not.
Ns length_of_ten_seconds_with(std::uint64_t asleep_seconds) {
    const FileDescriptor file(memfd_create("trace", 0));
    drain::FrameWriter frames(file.get(), nullptr);
    drain::LauncherStream launcher(frames);
    const auto tick_at = [&](std::uint64_t second) {
        return (1 + second + (second > 4 ? asleep_seconds : 0)) * kTicksPerSecond;
    };
    launcher.add_begin(1, tick_at(0), false);
    for (std::uint64_t second = 0; second <= 10; ++second)
        launcher.add_calibration({tick_at(second), (1 + second) * kSecondNs});
    launcher.add_end({.tick = tick_at(10)});
    launcher.flush();
    return native::read_trace("/proc/self/fd/" + std::to_string(file.get())).wall_ns();
}

TEST(Clock, LeavesDurationsAsTheyWereWhenTheMachineSleeps) {
    for (const std::uint64_t asleep_seconds : {0, 1, 3600})
        EXPECT_NEAR(length_of_ten_seconds_with(asleep_seconds), 10 * kSecondNs, 10);
}

}  // namespace
}  // namespace taskscope
