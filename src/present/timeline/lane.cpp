#include "present/timeline/lane.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "present/timeline/thread_lane.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxRegionDepth = 8;
constexpr std::size_t kMaxRowsPerLink = 4;

struct ListSource {
    struct Item {
        Interval interval;
        std::int32_t ref;
        Category category;
    };

    BigVector<Item> items;

    std::size_t size() const { return items.size(); }
    Interval interval(std::size_t i) const { return items[i].interval; }
    void add(std::size_t i, const Interval& part, double* totals) const {
        totals[items[i].category] += static_cast<double>(part.duration_ns());
    }
};

// Regions, transfers and submissions: their colours do not depend on the mode.
class ListLane final : public Lane {
public:
    ListLane(Kind of_kind, std::string called, std::string in_group, ListSource source, std::size_t classes)
        : Lane(of_kind, std::move(called), std::move(in_group)), totals_(std::move(source), kFirstClass + classes) {}

    std::optional<std::vector<Span>> spans(const Interval& range, std::size_t limit) const override {
        const BigVector<ListSource::Item>& items = totals_.source().items;
        const std::size_t first = totals_.first_after(range.begin_ns);
        if (totals_.first_after(range.end_ns) - first > limit) return std::nullopt;
        std::vector<Span> result;
        for (std::size_t i = first; i < items.size() && items[i].interval.begin_ns < range.end_ns; ++i) {
            result.push_back(Span::of(items[i].interval, items[i].category, 1, items[i].ref));
        }
        return result;
    }

    Raster shares(const Pixels& pixels, Mode /*mode*/) const override {
        Raster raster(pixels.count, kCategories);
        totals_.add_to(raster, pixels);
        for (std::size_t x = 0; x < pixels.count; ++x) {
            double* values = raster.pixel(x);
            // Submissions take no time: a pixel with any shows which kernels they were.
            const double whole = kind == Kind::Submission ? std::accumulate(values, values + kCategories, 0.0)
                                                          : static_cast<double>(pixels.at(x).duration_ns());
            const double scale = ratio(1, whole);
            for (std::size_t c = 0; c < kCategories; ++c) values[c] *= scale;
        }
        return raster;
    }

    std::uint32_t task_near(Ns time_ns, Ns reach_ns) const override {
        const std::size_t i = totals_.first_after(time_ns - reach_ns);
        const BigVector<ListSource::Item>& items = totals_.source().items;
        return i < items.size() && items[i].ref > 0 && items[i].interval.begin_ns <= time_ns + reach_ns
                   ? static_cast<std::uint32_t>(items[i].ref)
                   : 0;
    }

private:
    RunningTotals<ListSource> totals_;
};

using Lanes = std::vector<std::unique_ptr<Lane>>;

std::unique_ptr<Lane> list_lane(const LaneContext& context, Lane::Kind kind, std::string name, std::string group,
                                ListSource source) {
    return std::make_unique<ListLane>(kind, std::move(name), std::move(group), std::move(source),
                                      context.classes.class_count(Mode::Kernel));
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
                                static_cast<std::int32_t>(context.index.number_of(task)),
                                context.classes.of(task, Mode::Kernel)});
    }
    if (!source.items.empty())
        lanes.push_back(list_lane(context, Lane::Kind::Submission, "submissions", "program", std::move(source)));
}

void add_regions(const LaneContext& context, const Thread& thread, Lanes& lanes) {
    const std::string group = lanes.back()->group;
    std::array<ListSource, kMaxRegionDepth> by_depth;
    for (const Region& region : thread.regions) {
        if (region.depth >= kMaxRegionDepth) continue;
        by_depth[region.depth].items.push_back({region.interval, -1 - static_cast<std::int32_t>(region.name.value),
                                                context.classes.of_label(region.name)});
    }
    for (ListSource& source : by_depth) {
        if (!source.items.empty())
            lanes.push_back(list_lane(context, Lane::Kind::Region, "regions", group, std::move(source)));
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
        row->items.push_back(
            {{begin_ns, std::max(begin_ns, transfer.interval.end_ns)}, 0, category_of(Cause::Transfer)});
    }
    const auto node_name = [&](std::uint32_t node) {
        return node < process.memory_nodes.size() ? process.memory_nodes[node] : fmt::format("node {}", node);
    };
    for (auto& [link, rows] : links) {
        for (ListSource& row : rows) {
            lanes.push_back(list_lane(context, Lane::Kind::Transfer,
                                      node_name(link.first) + " → " + node_name(link.second), "transfers",
                                      std::move(row)));
        }
    }
}

}  // namespace

std::string_view name_of(Lane::Kind kind) {
    constexpr std::array<std::string_view, 5> kNames{"worker", "thread", "submission", "region", "transfer"};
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
                          worker ? worker->id : 0);
    };
    std::stable_sort(order.begin(), order.end(), [&](ThreadId a, ThreadId b) { return rank(a) < rank(b); });
    Lanes of_threads(order.size());
    parallel_for(order.size(), [&](std::size_t i) {
        const auto& worker = process.threads[order[i]].worker;
        of_threads[i] = thread_lane(context, order[i], worker ? idle.at(pool_of(*worker)) : nullptr);
    });
    Lanes lanes;
    add_submissions(context, lanes);
    for (std::size_t i = 0; i < order.size(); ++i) {
        lanes.push_back(std::move(of_threads[i]));
        add_regions(context, process.threads[order[i]], lanes);
    }
    add_transfers(context, lanes);
    return lanes;
}

}  // namespace taskscope
