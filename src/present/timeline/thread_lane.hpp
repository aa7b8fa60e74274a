// The lane of a thread: its strands, its time in the runtime and, for a worker, its idle time by cause.
#pragma once

#include "present/timeline/lane.hpp"

namespace taskscope {

// Why the workers of one kind were idle, over time. Their lanes share it.
class IdleCauses;

std::shared_ptr<const IdleCauses> idle_causes_of(const TimeAccount& account, const std::string& worker_kind);

// `idle` is null for a thread that is no worker.
std::unique_ptr<Lane> thread_lane(const LaneContext& context, ThreadId thread, std::shared_ptr<const IdleCauses> idle);

}  // namespace taskscope
