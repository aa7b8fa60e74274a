#include "base/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"

namespace taskscope {
namespace {

using namespace std::chrono_literals;

constexpr auto kSilence = 300ms;
constexpr auto kRedrawEvery = 100ms;

std::atomic_flag line_taken;

bool terminal_can_erase() {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// Wrapping is switched off meanwhile, because only the cursor's own row can be erased.
void draw(const std::string& text) {
    static_cast<void>(std::fputs(("\r\033[K\033[?7l" + text + "\033[?7h").c_str(), stderr));
}

}  // namespace

Progress::Progress(std::string activity, std::uint64_t total) : activity_(std::move(activity)), total_(total) {
    if (terminal_can_erase() && !line_taken.test_and_set()) painter_ = std::thread([this] { draw_until_finished(); });
}

Progress::~Progress() {
    if (!painter_.joinable()) return;
    {
        const std::lock_guard lock(mutex_);
        finished_ = true;
    }
    finishing_.notify_one();
    painter_.join();
    line_taken.clear();
}

void Progress::draw_until_finished() {
    const auto start = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    if (finishing_.wait_for(lock, kSilence, [&] { return finished_; })) return;
    do {
        const std::string amount = total_ > 0
                                       ? fmt::format("{:3.0f}%", 100 * std::min(1.0, ratio(done_.load(), total_)))
                                       : fmt::format("{:2} s", (std::chrono::steady_clock::now() - start) / 1s);
        draw(amount + " " + printable(activity_));
    } while (!finishing_.wait_for(lock, kRedrawEvery, [&] { return finished_; }));
    draw("");
}

}  // namespace taskscope
