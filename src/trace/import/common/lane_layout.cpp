#include "trace/import/common/lane_layout.hpp"

#include "base/text.hpp"

namespace taskscope::import {
namespace {

// Many formats round to microseconds, which must not cost a worker its lane.
constexpr Ns kRoundingNs = 1000;

class LaneLayout {
public:
    LaneLayout(Draft& draft, ProcessDraft& process, Lane& lane, Ns origin_ns)
        : draft_(draft), process_(process), lane_(lane), origin_ns_(origin_ns) {}

    void nest_regions() {
        sort_outermost_first(lane_.regions);
        std::vector<Ns> open_until;
        Overflow overflow;
        for (Slice& region : lane_.regions) {
            while (!open_until.empty() && open_until.back() <= region.interval.begin_ns) open_until.pop_back();
            const bool too_deep = open_until.size() == kMaxNesting;
            if (too_deep && !lane_.asynchronous) throw LimitExceeded{kMaxNesting, kOpenIntervals};
            if (open_until.empty() || (region.interval.end_ns <= open_until.back() && !too_deep)) {
                region.note = static_cast<std::uint32_t>(open_until.size());
                open_until.push_back(region.interval.end_ns);
                continue;
            }
            if (!lane_.asynchronous) {
                note("regions that begin inside another and end after it; moved to a further lane", region.name,
                     region.interval);
            }
            further_lane(overflow, region.interval).regions.push_back({region.interval, region.name});
            region.name = {};
        }
        lane_.regions.erase_if([](const Slice& region) { return !region.name; });
    }

    void separate_runs() {
        sort_outermost_first(lane_.runs);
        Overflow overflow;
        lane_.runs.consume([&](Run run) {
            Interval& interval = run.interval;
            close_until(interval.begin_ns);
            const bool inside = !open_.empty() && interval.end_ns <= open_.back().interval.end_ns;
            const bool just_before = interval.duration_ns() == 0 && interval.begin_ns == now_ns_;
            if (open_.empty() || (inside && (lane_.runs_nest || just_before))) return open(run);
            const NameId kernel = process_.task(run.task).kernel;
            const Ns overlap_ns = open_.back().interval.end_ns - interval.begin_ns;
            const bool fits_after = open_.size() == 1 || interval.end_ns <= open_[open_.size() - 2].interval.end_ns;
            if (!inside && overlap_ns <= kRoundingNs && fits_after) {
                note("tasks that begin up to 1 us before the previous one ends; that one is shortened", kernel,
                     interval);
                Ns& end_ns = process_.task(open_.back().task).extent.end_ns;
                if (end_ns == open_.back().interval.end_ns) end_ns = interval.begin_ns;
                open_.back().interval.end_ns = interval.begin_ns;
                close_until(interval.begin_ns);
                return open(run);
            }
            if (!lane_.asynchronous)
                note("tasks that begin before the previous one ends; moved to a further lane", kernel, interval);
            further_lane(overflow, interval).runs.push_back(run);
        });
        close_until(kNever);
        lane_.runs = std::move(pieces_);
    }

    void keep_states_between_runs() {
        sort_by(lane_.states, [](const State& state) { return state.interval.begin_ns; });
        const Run* next = lane_.runs.begin();
        Ns free_ns = kNoTime;
        for (State& state : lane_.states) {
            Interval& interval = state.interval;
            interval.begin_ns = std::max(interval.begin_ns, free_ns);
            for (; next != lane_.runs.end() && next->interval.begin_ns <= interval.begin_ns; ++next)
                free_ns = interval.begin_ns = std::max(interval.begin_ns, next->interval.end_ns);
            if (next != lane_.runs.end()) interval.end_ns = std::min(interval.end_ns, next->interval.begin_ns);
            free_ns = std::max(free_ns, interval.end_ns);
        }
        lane_.states.erase_if([](const State& state) { return state.interval.duration_ns() <= 0; });
    }

private:
    struct Overflow {
        RowPacker packer;
        std::vector<Lane*> lanes;
    };

    // It exists only while it is in use, so that it adds no idle time before or after.
    Lane& further_lane(Overflow& overflow, const Interval& interval) {
        const std::size_t row = overflow.packer.row_for(interval);
        if (row == overflow.lanes.size()) {
            Lane& added = draft_.add_lane(process_, fmt::format("{} +{}", lane_.name, ++further_lanes_));
            added.system_id = lane_.system_id;
            added.lifetime.begin_ns = interval.begin_ns;
            if (lane_.worker && laying_out_runs()) {
                added.worker = lane_.worker;
                added.worker->name = added.name;
                added.worker->slot = static_cast<std::uint32_t>(row + 1);
            }
            overflow.lanes.push_back(&added);
        }
        overflow.lanes[row]->lifetime.end_ns = interval.end_ns;
        return *overflow.lanes[row];
    }

    bool laying_out_runs() const { return !open_.empty(); }

    void open(const Run& run) {
        if (open_.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
        if (!open_.empty() && run.interval.begin_ns > now_ns_) add_piece(run.interval.begin_ns);
        now_ns_ = run.interval.begin_ns;
        open_.push_back(run);
    }

    void close_until(Ns time_ns) {
        for (; !open_.empty() && open_.back().interval.end_ns <= time_ns; open_.pop_back()) {
            const Ns end_ns = open_.back().interval.end_ns;
            add_piece(end_ns);
            if (pieces_.back().interval.end_ns < end_ns) pieces_.push_back({{end_ns, end_ns}, open_.back().task});
        }
    }

    void add_piece(Ns until_ns) {
        Ns& own_ns = process_.task(open_.back().task).own_ns;
        const Ns length_ns = std::min(until_ns - now_ns_, own_ns);
        own_ns -= length_ns;
        pieces_.push_back({{now_ns_, now_ns_ + length_ns}, open_.back().task});
        now_ns_ = until_ns;
    }

    void note(std::string_view what, NameId name, const Interval& interval) {
        draft_.note(AnomalyKind::Overlap, what, [&] {
            return fmt::format("{} on {} at {}", draft_.names[name].name, lane_.name,
                               format_instant(interval.begin_ns - origin_ns_));
        });
    }

    Draft& draft_;
    ProcessDraft& process_;
    Lane& lane_;
    Ns origin_ns_;
    std::size_t further_lanes_ = 0;
    std::vector<Run> open_;
    Pile<Run> pieces_;
    Ns now_ns_ = kNoTime;  // the innermost open run has had the lane since then
};

}  // namespace

std::size_t RowPacker::row_for(const Interval& interval) {
    while (!busy_.empty() && busy_.front().first <= interval.begin_ns) {
        free_.push_back(busy_.front().second);
        std::push_heap(free_.begin(), free_.end(), std::greater());
        std::pop_heap(busy_.begin(), busy_.end(), std::greater());
        busy_.pop_back();
    }
    std::size_t row = busy_.size();
    if (!free_.empty()) {
        row = free_.front();
        std::pop_heap(free_.begin(), free_.end(), std::greater());
        free_.pop_back();
    }
    busy_.emplace_back(interval.end_ns, row);
    std::push_heap(busy_.begin(), busy_.end(), std::greater());
    return row;
}

void lay_out_lanes(Draft& draft, ProcessDraft& process, Ns origin_ns) {
    for (std::size_t i = 0, count = process.lanes.size(); i < count; ++i) {
        Lane& lane = process.lanes[i];
        if (!lane.worker && !lane.runs.empty()) lane.worker = {.id = lane.index};
        if (lane.worker && lane.worker->name.empty()) lane.worker->name = lane.name;
        LaneLayout layout(draft, process, lane, origin_ns);
        layout.nest_regions();
        layout.separate_runs();
        layout.keep_states_between_runs();
    }
}

}  // namespace taskscope::import
