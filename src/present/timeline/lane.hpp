// One row of the timeline.
#pragma once

#include <memory>

#include "engine/query/task_index.hpp"
#include "present/timeline/classes.hpp"
#include "present/timeline/raster.hpp"

namespace taskscope {

struct Span {
    Interval interval;
    float weight = 1;        // below 1 where several causes share an idle stretch
    std::uint32_t task = 0;  // its number, or 0
    LabelId label;           // of the kernel, the region, or the place that waits; may be none
    std::array<Category, kModes.size()> categories{};

    static Span of(const Interval& interval, Category category, float weight = 1, LabelId label = {}) {
        Span span{interval, weight, 0, label};
        span.categories.fill(category);
        return span;
    }
};

// What lanes need to know of their process. Their own times are the process's.
struct LaneContext {
    const ProcessAnalysis& analysis;
    const TaskIndex& index;
    const TaskClasses& classes;
};

class Lane {
public:
    enum class Kind : std::uint8_t { Worker, Thread, Submission, Region, Transfer, Device, Stall };

    Lane(Kind of_kind, std::string called, std::string in_group)
        : kind(of_kind), name(std::move(called)), group(std::move(in_group)) {}
    virtual ~Lane() = default;
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;

    // All that overlaps `range`; nothing if that is more than about `limit` things.
    virtual std::optional<std::vector<Span>> spans(const Interval& range, std::size_t limit) const = 0;
    // The fraction of each pixel by category.
    virtual Raster shares(const Pixels& pixels, Mode mode) const = 0;
    // The number of the task nearest to `time_ns` within `reach_ns`, or 0.
    virtual std::uint32_t task_near(Ns /*time_ns*/, Ns /*reach_ns*/) const { return 0; }

    Kind kind;
    std::string name;
    std::string group;
    std::size_t process = 0;
    ThreadId thread;  // for Worker and Thread lanes
    // Drawn over it: one for each of `kStalls`, if its thread was sampled.
    std::vector<std::unique_ptr<Lane>> stalls;
};

inline constexpr std::size_t kCategories = kFirstClass + kMaxClasses;

std::string_view name_of(Lane::Kind kind);
Span span_of_strand(const LaneContext& context, StrandId strand);

// Threads of the program, the submissions, workers by kind with their regions below them, each GPU above its
// streams, then transfers.
std::vector<std::unique_ptr<Lane>> lanes_of(const LaneContext& context);

}  // namespace taskscope
