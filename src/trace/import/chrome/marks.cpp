#include "trace/import/chrome/timeline.hpp"
#include "trace/import/common/lane_layout.hpp"

namespace taskscope::import::chrome {
namespace {

class MarkPairer {
public:
    MarkPairer(Timeline& timeline, Track& track, Draft& draft) : timeline_(timeline), track_(track), draft_(draft) {}

    void pair() {
        sort_by(track_.marks, [](const Mark& mark) { return std::pair(mark.key, mark.time_ns); });
        track_.marks.consume([&](const Mark& mark) {
            if (std::exchange(key_, mark.key) != mark.key) close_all();
            mark.begins ? begin(mark) : end(mark);
        });
        close_all();
        add_unended();
    }

private:
    void begin(const Mark& mark) {
        if (open_.size() == kMaxNesting)
            throw InputError("{}: {}", timeline_.place_of(mark.event), describe({kMaxNesting, kOpenIntervals}));
        open_.push_back(mark);
    }

    // An end need not repeat the name. If it names a slice further out, those within have lost their ends, or overlap.
    void end(const Mark& mark) {
        auto match = open_.rbegin();
        if (mark.name) match = std::find_if(match, open_.rend(), [&](const Mark& m) { return m.name == mark.name; });
        if (const auto late = match == open_.rend() ? outlasting_.find(mark.name) : outlasting_.end();
            late != outlasting_.end()) {
            add_slice(late->second.first, mark.time_ns);
            return void(outlasting_.erase(late));
        }
        if (open_.empty()) return report(AnomalyKind::NeverBegun, "ends without a begin; ignored", mark);
        for (auto within = match == open_.rend() ? 0 : match - open_.rbegin(); within > 0; --within) {
            outlasting_.emplace(open_.back().name, std::pair(open_.back(), mark.time_ns));
            open_.pop_back();
        }
        add_slice(open_.back(), mark.time_ns);
        open_.pop_back();
    }

    void add_slice(const Mark& begin, Ns end_ns) {
        track_.slices.push_back({{begin.time_ns, end_ns}, begin.name, begin.note});
    }

    void close_all() {
        for (const auto& [name, cut] : std::exchange(outlasting_, {})) unended_.push_back(cut);
        for (const Mark& mark : std::exchange(open_, {})) unended_.emplace_back(mark, timeline_.extent.end_ns);
    }

    // Each lasts as long as the slice around it.
    void add_unended() {
        if (unended_.empty()) return;
        sort_outermost_first(track_.slices);
        sort_by(unended_, [](const auto& own) { return own.first.time_ns; });
        const std::size_t count = track_.asynchronous ? 0 : track_.slices.size();
        std::size_t next = 0;
        std::vector<Ns> ends_ns;
        for (auto [mark, end_ns] : unended_) {
            for (; next < count && track_.slices[next].interval.begin_ns < mark.time_ns; ++next)
                ends_ns.push_back(track_.slices[next].interval.end_ns);
            while (!ends_ns.empty() && ends_ns.back() <= mark.time_ns) ends_ns.pop_back();
            if (!ends_ns.empty()) end_ns = std::min(end_ns, ends_ns.back());
            if (mark.note == note::kRegion)
                report(AnomalyKind::NeverEnded, "begins without an end; they last as long as what is around them",
                       mark);
            mark.note = mark.note == note::kRegion ? note::kRegion : note::kUnfinishedTask;
            add_slice(mark, end_ns);
            extend(track_.group->extent, end_ns);
        }
    }

    void report(AnomalyKind kind, std::string_view what, const Mark& mark) {
        draft_.note(kind, what, [&] { return timeline_.place_of(mark.event); });
    }

    Timeline& timeline_;
    Track& track_;
    Draft& draft_;
    std::uint64_t key_ = 0;
    std::vector<Mark> open_;
    std::multimap<NameId, std::pair<Mark, Ns>> outlasting_;  // each with the end of the slice that it began in
    std::vector<std::pair<Mark, Ns>> unended_;
};

}  // namespace

void pair_marks(Timeline& timeline, Draft& draft) {
    for (Track& track : timeline.tracks) {
        MarkPairer(timeline, track, draft).pair();
        sort_outermost_first(track.slices);
    }
}

}  // namespace taskscope::import::chrome
