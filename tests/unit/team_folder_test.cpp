#include "record/fold/team_folder.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <taskscope/runtime.h>

#include "base/file.hpp"
#include "engine/analysis/profile.hpp"
#include "inproc/drain/launcher_stream.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope {
namespace {

constexpr std::uint32_t kMaster = 1;
constexpr std::uint32_t kWorker = 2;

wire::Tick start_of_team(std::uint64_t number) { return 1000 + 100 * number; }

class TwoThreads {
public:
    explicit TwoThreads(drain::FrameWriter& frames) : folder(frames, 0) {}

    fold::TeamFolder folder;

    // Hands over what the thread recorded in those executions of one parallel region.
    void drain(std::uint32_t stream, std::uint64_t first, std::uint64_t last) {
        using enum wire::RecordType;
        wire::StreamPosition& at = positions_[stream];
        fold::Script script({.tick = at.tick, .task_sequence = at.task_sequence});
        for (std::uint64_t number = first; number < last; ++number) {
            const wire::Tick tick = start_of_team(number);
            const std::uint64_t team = wire::task_id(kMaster, 2 * number);
            if (stream == kMaster) {
                script.timed(TaskSubmit, tick, std::array<wire::Word, 1>{TASKSCOPE_TASK_TEAM});
                script.timed(WaitBegin, tick, std::array<wire::Word, 1>{TASKSCOPE_WAIT_TEAM});
            }
            script.timed(PartBegin, tick + 10, std::array{wire::low_word(team), wire::high_word(team)});
            script.timed(TaskEnd, tick + 50);
            if (stream == kMaster) script.timed(WaitEnd, tick + 60);
        }
        const wire::StreamPosition end{at.offset_words + script.words().size(), script.tick(), script.task_sequence()};
        folder.add({stream, std::exchange(at, end), end, script.words()});
    }

private:
    std::map<std::uint32_t, wire::StreamPosition> positions_;
};

TEST(Folding, LeavesTeamsWhoseOtherMemberWasDrainedARoundEarlier) {
    const FileDescriptor file(memfd_create("trace", 0));
    drain::FrameWriter frames(file.get(), nullptr);
    drain::LauncherStream launcher(frames);
    launcher.add_begin(1, 1, false);
    launcher.add_calibration({1, 1});
    launcher.add_calibration({start_of_team(20'000), start_of_team(20'000)});
    launcher.add_end({.tick = start_of_team(20'000)});
    launcher.flush();
    TwoThreads threads(frames);
    threads.drain(kMaster, 0, 11'000);
    threads.drain(kWorker, 0, 12'000);
    threads.folder.flush(start_of_team(11'000), start_of_team(12'000), 1);
    threads.drain(kMaster, 11'000, 13'000);
    threads.drain(kWorker, 12'000, 13'000);
    threads.folder.flush(start_of_team(13'000), start_of_team(13'000), 1);

    const Trace trace = native::read_trace("/proc/self/fd/" + std::to_string(file.get()));
    EXPECT_EQ(trace.processes.at(0).health.gap, "");
    const Durations members = profile_of(trace.processes.at(0)).parallel_regions.at(0).durations;
    EXPECT_EQ(members.count(), 26'000);
    EXPECT_EQ(members.folded_count(), 4000);
}

}  // namespace
}  // namespace taskscope
