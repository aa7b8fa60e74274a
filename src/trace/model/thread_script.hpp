// Events of a thread that are known only once other threads, or a device, have been read. They are played to its
// builder among its own records.
#pragma once

#include "trace/model/thread_builder.hpp"

namespace taskscope {

class ThreadScript {
public:
    struct Step {
        enum class Kind : std::uint8_t {
            BecomeWorker,
            Submit,  // a control task
            Launch,
            BeginWait,
            BeginDeviceWait,
            WaitFor,
            EndWait,
            Region
        };

        Ns time_ns;
        Kind kind;
        TaskId task;  // that is submitted, or that was waited for
        LabelId name;
        DeviceCallId call;  // that waits
        Ns end_ns = 0;      // of a region
    };

    // Steps of one time keep their order.
    void sort();
    void play_until(Ns time_ns, ThreadBuilder& builder);

    std::vector<Step> steps;
    std::uint32_t worker = 0;
    std::vector<DeviceWait> device_waits;  // as they were played, without their thread

private:
    std::size_t played_ = 0;
};

}  // namespace taskscope
