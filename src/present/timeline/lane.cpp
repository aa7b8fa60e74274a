#include "present/timeline/lane.hpp"

#include "base/parallel.hpp"
#include "present/timeline/list_lane.hpp"
#include "present/timeline/stalls.hpp"
#include "present/timeline/thread_lane.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxRegionDepth = 8;
constexpr std::size_t kMaxRowsPerLink = 4;

using Lanes = std::vector<std::unique_ptr<Lane>>;

std::unique_ptr<Lane> lane_by_kernel(const LaneContext& context, Lane::Kind kind, std::string name, std::string group,
                                     ListSource source) {
    return list_lane(kind, std::move(name), std::move(group), std::move(source),
                     kFirstClass + context.classes.class_count(Mode::Kernel));
}

// What the GPU as a whole did, and why it idled.
void add_device(const LaneContext& context, std::uint32_t device, const std::string& group, Lanes& lanes) {
    ListSource source;
    for (const DeviceTime& own : context.analysis.time().devices) {
        if (own.device != device) continue;
        for (const DeviceStretch& stretch : own.stretches)
            source.items.push_back({stretch.interval, category_of(stretch.cause)});
    }
    lanes.push_back(list_lane(Lane::Kind::Device, "all streams", group, std::move(source), kFirstClass));
}

void add_submissions(const LaneContext& context, Lanes& lanes) {
    const TaskTable& tasks = context.analysis.process.tasks;
    ListSource source;
    source.items.reserve(context.index.size());
    Ns free_ns = 0;
    for (const TaskId task : context.index.in_order()) {
        if (tasks.has(task, task_flag::kOutsideWindow)) continue;
        const Ns time_ns = std::max(free_ns, tasks.submit_ns[task]);
        source.items.push_back({{time_ns, free_ns = time_ns + 1},
                                context.classes.of(task, Mode::Kernel),
                                1,
                                context.index.number_of(task),
                                tasks.kernel[task]});
    }
    if (!source.items.empty())
        lanes.push_back(lane_by_kernel(context, Lane::Kind::Submission, "submissions", "program", std::move(source)));
}

void add_regions(const LaneContext& context, const Thread& thread, Lanes& lanes) {
    const std::string group = lanes.back()->group;
    std::array<ListSource, kMaxRegionDepth> by_depth;
    for (const Region& region : thread.regions) {
        if (region.depth >= kMaxRegionDepth) continue;
        by_depth[region.depth].items.push_back(
            {region.interval, context.classes.of_label(region.name), 1, 0, region.name});
    }
    for (ListSource& source : by_depth) {
        if (!source.items.empty())
            lanes.push_back(lane_by_kernel(context, Lane::Kind::Region, "regions", group, std::move(source)));
    }
}

// Transfers on one link may overlap; they take the first row that is free, and in the last row they queue.
void add_transfers(const LaneContext& context, Lanes& lanes) {
    const Process& process = context.analysis.process;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<ListSource>> links;
    for (const Transfer& transfer : process.transfers) {
        std::vector<ListSource>& rows = links[{transfer.from_node, transfer.to_node}];
        auto row = std::find_if(rows.begin(), rows.end(), [&](const ListSource& r) {
            return r.items.back().interval.end_ns <= transfer.interval.begin_ns;
        });
        if (row == rows.end()) row = rows.size() < kMaxRowsPerLink ? rows.emplace(rows.end()) : rows.end() - 1;
        const Ns begin_ns =
            std::max(transfer.interval.begin_ns, row->items.empty() ? 0 : row->items.back().interval.end_ns);
        row->items.push_back({{begin_ns, std::max(begin_ns, transfer.interval.end_ns)}, category_of(Cause::Transfer)});
    }
    const auto node_name = [&](std::uint32_t node) {
        return node < process.memory_nodes.size() ? process.memory_nodes[node] : fmt::format("node {}", node);
    };
    for (auto& [link, rows] : links) {
        for (ListSource& row : rows) {
            lanes.push_back(lane_by_kernel(context, Lane::Kind::Transfer,
                                           node_name(link.first) + " → " + node_name(link.second), "transfers",
                                           std::move(row)));
        }
    }
}

}  // namespace

std::string_view name_of(Lane::Kind kind) {
    constexpr std::array<std::string_view, 7> kNames{"worker",   "thread", "submission", "region",
                                                     "transfer", "device", "stall"};
    return kNames[static_cast<std::size_t>(kind)];
}

Lanes lanes_of(const LaneContext& context) {
    const Process& process = context.analysis.process;
    std::vector<ThreadId> order;
    std::map<std::string, std::shared_ptr<const IdleCauses>> idle;
    for (const ThreadId id : process.threads.ids()) {
        order.push_back(id);
        const auto& worker = process.threads[id].worker;
        if (worker && !idle.contains(pool_of(*worker)))
            idle[pool_of(*worker)] = idle_causes_of(context.analysis.time(), pool_of(*worker));
    }
    const auto rank = [&](ThreadId id) {
        const auto& worker = process.threads[id].worker;
        return std::tuple(worker.has_value(), worker && worker->kind != "cpu", worker ? worker->kind : "",
                          worker ? worker->device : std::nullopt, worker ? worker->id : 0);
    };
    std::stable_sort(order.begin(), order.end(), [&](ThreadId a, ThreadId b) { return rank(a) < rank(b); });
    Lanes of_threads(order.size());
    parallel_for(order.size(), [&](std::size_t i) {
        const auto& worker = process.threads[order[i]].worker;
        of_threads[i] = thread_lane(context, order[i], worker ? idle.at(pool_of(*worker)) : nullptr);
        of_threads[i]->stalls = stalls_of(process, process.threads[order[i]]);
    });
    Lanes lanes;
    add_submissions(context, lanes);
    for (std::size_t i = 0; i < order.size(); ++i) {
        const auto& worker = process.threads[order[i]].worker;
        if (worker && worker->device && (lanes.empty() || lanes.back()->group != of_threads[i]->group))
            add_device(context, *worker->device, of_threads[i]->group, lanes);
        lanes.push_back(std::move(of_threads[i]));
        add_regions(context, process.threads[order[i]], lanes);
    }
    add_transfers(context, lanes);
    return lanes;
}

}  // namespace taskscope
