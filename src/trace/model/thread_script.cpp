#include "trace/model/thread_script.hpp"

#include <fmt/core.h>

namespace taskscope {

void ThreadScript::sort() { std::ranges::stable_sort(steps, {}, &Step::time_ns); }

void ThreadScript::play_until(Ns time_ns, ThreadBuilder& builder) {
    for (; played_ < steps.size() && steps[played_].time_ns <= time_ns; ++played_) {
        const Step& step = steps[played_];
        builder.at(std::max(builder.now_ns(), step.time_ns));
        switch (step.kind) {
            case Step::Kind::BecomeWorker:
                builder.begin_worker({.id = worker, .name = fmt::format("thread {}", worker)});
                break;
            case Step::Kind::Submit: builder.submit(step.task, LabelId(0), TaskKind::Control, 0); break;
            case Step::Kind::Launch: builder.submit(step.task, step.name, TaskKind::Explicit, 0); break;
            case Step::Kind::BeginWait: builder.begin_wait(WaitKind::Tasks); break;
            case Step::Kind::BeginDeviceWait:
                builder.begin_wait(WaitKind::Device);
                if (const BigVector<Wait>& waits = builder.facts().waits; !waits.empty())
                    device_waits.push_back({{}, waits.back().before.value, step.call});
                break;
            case Step::Kind::WaitFor: builder.wait_for(step.task); break;
            case Step::Kind::EndWait:
                builder.wait_for(step.task);
                builder.end_wait();
                break;
            case Step::Kind::Region: builder.add_innermost_region(step.name, step.end_ns);
        }
    }
}

}  // namespace taskscope
