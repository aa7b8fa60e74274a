#include <gtest/gtest.h>
#include <sys/mman.h>
#include <random>

#include "engine/analysis/sampled_profile.hpp"
#include "inproc/drain/frame_writer.hpp"
#include "record/sampling/sample_store.hpp"
#include "trace/import/native/sample_reader.hpp"

namespace taskscope {
namespace {

constexpr Ns kMillisecond = 1'000'000;

TEST(Thinning, AnHourKeepsItsTotalInFewSamples) {
    constexpr Ns kTicks = 3'600'000;
    sampling::SampleStore store;
    sampling::Remainders remainders;
    Ns total_ns = 0;
    Ns kept = 0;
    for (Ns tick = 0; tick < kTicks; ++tick) {
        const std::optional<Ns> weight_ns = store.weigh({1, 1}, SampleKind::User, kMillisecond, remainders);
        total_ns += weight_ns.value_or(0);
        kept += weight_ns ? 1 : 0;
    }
    EXPECT_LT(std::abs(total_ns - kTicks * kMillisecond), 128 * kMillisecond);
    EXPECT_LT(kept, kTicks / 40);
}

TEST(Thinning, ThreadsThatLiveForLessThanAUnitAreStillSeen) {
    constexpr int kThreads = 100'000;
    constexpr Ns kAbsenceNs = 10'000;
    sampling::SampleStore store;
    for (int thread = 0; thread < kThreads; ++thread) {
        sampling::Remainders remainders;
        store.add_absence({1, thread}, SampleKind::Blocked, {0, kAbsenceNs}, remainders);
    }
    Ns total_ns = 0;
    for (const sampling::Sample& sample : store.take_all().samples) total_ns += sample.amount;
    EXPECT_NEAR(ratio(total_ns, kThreads * kAbsenceNs), 1, 0.02);
}

TEST(CoreUse, AnEstimateNeverExceedsTheTimeThatThereWas) {
    CoreUse use{100};
    use[SampleKind::Blocked] = 150;
    use[SampleKind::PreemptedByUs] = 50;
    EXPECT_EQ(std::tuple(use.on_core_ns(), use.preempted_ns(), use.blocked_ns()), std::tuple(0, 25, 75));
    EXPECT_FALSE(use.system_ns());
}

// The damage passes the checksums.
TEST(SampleStream, SenselessBytesGiveSoundSamplesOrNone) {
    const native::FrameFile stored(TASKSCOPE_STORED_TRACES "/sampled/stacks/node-1.tks");
    native::FrameDecoder decoder(stored);
    std::mt19937 dice(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    int refused = 0;
    for (int round = 0; round < 1000; ++round) {
        const FileDescriptor file(memfd_create("samples", 0));
        drain::FrameWriter writer(file.get(), nullptr);
        for (const native::Frame& frame : stored.streams().at(wire::kSampleStream)) {
            const std::span<const wire::Word> read = decoder.read(frame);
            std::vector<wire::Word> words(read.begin(), read.end());
            if (round > 0 && dice() % 2 == 0) words[dice() % words.size()] ^= 1U << dice() % 32;
            writer.store({wire::kSampleStream, {frame.header.offset_words, 0, 0}, {0, kNever, 0}, words});
        }
        Process process;
        process.samples =
            native::read_samples(native::FrameFile(fmt::format("/proc/self/fd/{}", file.get())), {0, kNever});
        const SampledProfile profile = sampled_profile_of(process, Phases(process));
        refused += profile.has_threads() ? 0 : 1;
        EXPECT_TRUE(round > 0 || profile.has_callers);
        for (const auto& [id, thread] : profile.threads) EXPECT_GE(thread.use.on_core_ns(), 0);
    }
    EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace taskscope
