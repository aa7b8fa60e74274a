#include <map>

#include "base/error.hpp"
#include "trace/device/schedule.hpp"

namespace taskscope::device {

Schedule place_operations(const Log& log) {
    constexpr std::size_t kMaxRowsOfStream = 256;
    constexpr std::size_t kMaxLanes = 65'536;
    Schedule schedule;
    std::map<std::pair<std::uint32_t, StreamKey>, Operations> by_stream;
    for_each_with_call(log, [&](const Activity& activity, const Activity* call) {
        if (activity.is_operation())
            by_stream[{activity.device, activity.stream}].push_back(schedule.operations.add({&activity, 0, call}));
    });
    for (auto& [place, operations] : by_stream) {
        const auto interval_of = [&](OperationId id) { return schedule.operations[id].interval(); };
        std::ranges::stable_sort(operations, {}, [&](OperationId id) {
            return std::pair(interval_of(id).begin_ns, interval_of(id).end_ns);
        });
        const std::size_t first = schedule.lanes.size();
        for (const OperationId id : operations) {
            std::size_t lane = first;
            while (lane < schedule.lanes.size() &&
                   interval_of(schedule.lanes[lane].operations.back()).end_ns > interval_of(id).begin_ns)
                ++lane;
            if (lane - first == kMaxRowsOfStream || lane == kMaxLanes)
                throw InputError("a process may have at most {} GPU streams, each with {} operations at once",
                                 kMaxLanes, kMaxRowsOfStream);
            if (lane == schedule.lanes.size())
                schedule.lanes.push_back({place.second, place.first, static_cast<std::uint32_t>(lane - first)});
            schedule.lanes[lane].operations.push_back(id);
            schedule.operations[id].lane = static_cast<std::uint32_t>(lane);
        }
    }
    return schedule;
}

}  // namespace taskscope::device
