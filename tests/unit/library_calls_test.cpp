#include "scenario.hpp"

namespace taskscope {
namespace {

class LibraryCalls : public testing::Test {
protected:
    void begin(Ns time_ns, std::uint32_t size, std::int64_t flops) {
        worker.at(time_ns).begin_call(scenario.builder().add_label({"dgemm"}), {{size}, flops, 2 * flops});
    }
    void call(Ns begin_ns, Ns end_ns, std::uint32_t size, std::int64_t flops) {
        begin(begin_ns, size, flops);
        worker.at(end_ns).end_region();
    }
    static std::string size_of(const Process& process, TaskId task) {
        return process.measurements.sizes[static_cast<std::size_t>(process.measurements.size[task].value())];
    }

    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    TaskId first = scenario.submit(main, 0, "kernel");
    TaskId second = scenario.submit(main, 0, "kernel");
};

TEST_F(LibraryCalls, ATaskGetsTheSumOfItsOutermostCallsAndTheSizeOfTheLargest) {
    worker.at(1).begin_task(first);
    call(1, 6, 8, 100);
    begin(6, 16, 1000);
    call(7, 8, 4, 7);
    worker.at(9).end_region();
    worker.end_task();
    Scenario::run(worker, second, 10, 11);
    const Process process = scenario.finish(11);
    EXPECT_EQ(process.tasks.flops[first], 1100);
    EXPECT_EQ(process.measurements.bytes[first], 2200);
    EXPECT_EQ(size_of(process, first), "16");
    EXPECT_EQ(process.tasks.flops[second], 0);
}

TEST_F(LibraryCalls, ATaskThatRunsInsideAnothersCallKeepsItsOwn) {
    worker.at(1).begin_task(first);
    begin(1, 16, 1000);
    worker.at(2).begin_task(second);
    call(2, 3, 4, 7);
    worker.end_task();
    call(4, 5, 2, 50);
    worker.at(6).end_region();
    call(6, 7, 8, 100);
    worker.end_task();
    const Process process = scenario.finish(7);
    EXPECT_EQ(process.tasks.flops[first], 1100);
    EXPECT_EQ(process.tasks.flops[second], 7);
}

TEST_F(LibraryCalls, ACallThatNeverReturnsDidNoKnownWork) {
    worker.at(1).begin_task(first);
    begin(1, 16, 1000);
    EXPECT_FALSE(scenario.finish(7).tasks.flops[first]);
}

}  // namespace
}  // namespace taskscope
