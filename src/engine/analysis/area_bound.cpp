#include "engine/analysis/area_bound.hpp"

#include <array>
#include <map>

namespace taskscope {
namespace {

struct KernelLoad {
    std::array<double, 2> time_ns{};
    std::array<double, 2> tasks{};

    // Were all its tasks to run on that kind.
    double whole_ns(std::size_t kind) const { return time_ns[kind] / tasks[kind] * (tasks[0] + tasks[1]); }
};

}  // namespace

Available<AreaBound> area_bound(const Process& process, Ns worker_work_ns) {
    if (process.devices.used()) return Unavailable{"a GPU runs any number of streams at once"};
    std::vector<std::string> kinds;
    std::array<double, 2> workers{};
    const auto kind_of = [&](const Worker& worker) {
        return static_cast<std::size_t>(std::find(kinds.begin(), kinds.end(), worker.kind) - kinds.begin());
    };
    for (const Thread& thread : process.threads) {
        if (!thread.worker) continue;
        const std::size_t kind = kind_of(*thread.worker);
        if (kind == 2) return Unavailable{"there are more than two kinds of worker"};
        if (kind == kinds.size()) kinds.push_back(thread.worker->kind);
        ++workers[kind];
    }
    if (kinds.empty()) return Unavailable{"no worker was observed"};
    if (kinds.size() == 1) return AreaBound{static_cast<Ns>(ratio(worker_work_ns, process.worker_count()))};

    std::array<double, 2> load_ns{};
    Column<LabelId, KernelLoad> loads(process.labels.size());
    for (const Thread& thread : process.threads) {
        if (!thread.worker) continue;
        const std::size_t kind = kind_of(*thread.worker);
        for (const StrandId strand : thread.strands) {
            const TaskId task = process.strands.task[strand];
            const auto weight_ns = static_cast<double>(process.strands.weight_ns(strand));
            if (process.tasks.counted(task)) {
                loads[process.tasks.kernel[task]].time_ns[kind] += weight_ns;
                loads[process.tasks.kernel[task]].tasks[kind] += process.tasks.first_strand[task] == strand ? 1 : 0;
            } else if (process.tasks.kind[task] != TaskKind::Helper) {
                load_ns[kind] += weight_ns;
            }
        }
    }

    // Start with every movable kernel on the first kind; move over those that gain most until the two finish together.
    std::vector<LabelId> movable;
    AreaBound bound;
    for (const LabelId kernel : loads.ids()) {
        const KernelLoad& load = loads[kernel];
        if (load.tasks[0] > 0 && load.tasks[1] > 0) {
            movable.push_back(kernel);
            load_ns[0] += load.whole_ns(0);
        } else {
            for (const std::size_t kind : {0U, 1U}) {
                load_ns[kind] += load.time_ns[kind];
                if (load.tasks[kind] > 0) bound.ideal_split.push_back({process.labels[kernel].name, kinds[kind], 1});
            }
        }
    }
    std::sort(movable.begin(), movable.end(), [&](LabelId a, LabelId b) {
        return ratio(loads[a].whole_ns(1), loads[a].whole_ns(0)) < ratio(loads[b].whole_ns(1), loads[b].whole_ns(0));
    });
    for (const LabelId kernel : movable) {
        const KernelLoad& load = loads[kernel];
        const double lead_ns = load_ns[0] / workers[0] - load_ns[1] / workers[1];
        const double moved =
            std::clamp(ratio(lead_ns, load.whole_ns(0) / workers[0] + load.whole_ns(1) / workers[1]), 0.0, 1.0);
        load_ns[0] -= moved * load.whole_ns(0);
        load_ns[1] += moved * load.whole_ns(1);
        bound.ideal_split.push_back({process.labels[kernel].name, kinds[0], 1 - moved});
        bound.ideal_split.push_back({process.labels[kernel].name, kinds[1], moved});
    }
    bound.time_ns = static_cast<Ns>(std::max(ratio(load_ns[0], workers[0]), ratio(load_ns[1], workers[1])));
    return bound;
}

}  // namespace taskscope
