#include "record/launch/machine_probe.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <chrono>
#include <thread>
#include <vector>

#include "base/memory.hpp"
#include "base/parallel.hpp"

namespace taskscope::launch {
namespace {

constexpr std::size_t kLeastStreamBytes = std::size_t{128} << 20;
constexpr auto kRound = std::chrono::milliseconds(25);
constexpr int kRounds = 4;
constexpr std::size_t kStepValues = 1 << 15;

// Independent chains keep the core's units busy, so that a hyperthread beside it shows.
void compute_step() {
    std::array<double, 16> values{};
    for (std::size_t i = 0; i < kStepValues; ++i) {
        for (double& value : values) value = value * 0.999 + 1;
    }
    asm volatile("" : : "r"(values.data()) : "memory");
}

// The steps that all threads together take in their best round. `step` is given its thread and a running number.
template <typename Step>
double most_steps(std::size_t threads, Step step) {
    std::array<std::atomic<std::size_t>, kRounds> steps{};
    std::barrier together(static_cast<std::ptrdiff_t>(threads));
    const auto work = [&](std::size_t thread) {
        std::size_t taken = 0;
        for (std::atomic<std::size_t>& of_round : steps) {
            together.arrive_and_wait();
            const std::size_t before = taken;
            for (const auto end = std::chrono::steady_clock::now() + kRound; std::chrono::steady_clock::now() < end;)
                step(thread, taken++);
            of_round += taken - before;
        }
    };
    std::vector<std::thread> team;
    for (std::size_t thread = 0; thread < threads; ++thread) team.emplace_back(work, thread);
    for (std::thread& member : team) member.join();
    return static_cast<double>(*std::max_element(steps.begin(), steps.end()));
}

}  // namespace

std::string probe_machine(std::size_t cache_bytes) {
    const std::size_t cores = usable_cores();
    const std::size_t bytes = std::min(std::max(4 * cache_bytes, kLeastStreamBytes), usable_memory_bytes() / 4);
    std::vector<std::uint64_t> stream(std::max(bytes / sizeof(std::uint64_t), cores * kStepValues), 1);
    const auto pace = [&](std::size_t threads) {
        const std::size_t steps_each = stream.size() / kStepValues / threads;
        const auto stream_step = [&](std::size_t thread, std::size_t number) {
            std::uint64_t* values = stream.data() + (thread * steps_each + number % steps_each) * kStepValues;
            for (std::size_t i = 0; i < kStepValues; i += 8) ++values[i];  // one in each cache line
        };
        const auto count = static_cast<double>(threads);
        return std::pair(most_steps(threads, [](std::size_t, std::size_t) { compute_step(); }) / count,
                         most_steps(threads, stream_step) / count);
    };
    const auto alone = pace(1);
    std::string text;
    for (std::size_t threads = 1; threads < cores;) {
        threads = std::min(2 * threads, cores);
        const auto [arithmetic, bandwidth] = pace(threads);
        text += fmt::format("{}{} {:.3f} {:.3f}", text.empty() ? "" : " ", threads, alone.first / arithmetic,
                            alone.second / bandwidth);
    }
    return text;
}

}  // namespace taskscope::launch
