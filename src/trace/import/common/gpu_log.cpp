#include "trace/import/common/gpu_log.hpp"

namespace taskscope::import {

bool adopt_gpu_log(Draft& draft, ProcessDraft& process, const std::string& path) {
    device::Log& log = process.gpu_log;
    device::screen(log, draft.source.anomalies, [&](const device::Activity& activity) {
        return fmt::format("{}: {}, correlation {}", path, draft.names[NameId(activity.name.value)].name,
                           activity.correlation);
    });
    if (std::ranges::none_of(log, &device::Activity::is_operation)) {
        log = device::Log();
        return false;
    }
    Lane* main = nullptr;
    for (const device::Activity& activity : log) {
        if (!activity.name) continue;
        process.see(activity.interval.begin_ns);
        process.see(activity.interval.end_ns);
        if (activity.is_operation()) continue;
        Lane& lane = process.lanes[activity.thread.value];
        if (main == nullptr || std::cmp_equal(lane.system_id, process.description.system_id)) main = &lane;
    }
    (main != nullptr ? *main : draft.add_lane(process, "host")).main = true;
    process.description.runtimes = {{.name = std::string(kDeviceRuntime)}};
    return true;
}

}  // namespace taskscope::import
