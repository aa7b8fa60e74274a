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
            if (!open_.empty() && open_.back().key != mark.key) close_all();
            mark.begins ? begin(mark) : end(mark);
        });
        close_all();
    }

private:
    void begin(const Mark& mark) {
        if (open_.size() == kMaxNesting)
            throw InputError("{}: {}", timeline_.place_of(mark.event), describe({kMaxNesting, kOpenIntervals}));
        open_.push_back(mark);
    }

    // An end need not repeat the name; if it does, it may close a slice other than the innermost.
    void end(const Mark& mark) {
        if (open_.empty()) return report(AnomalyKind::NeverBegun, "ends without a begin; ignored", mark);
        auto match = open_.rbegin();
        if (mark.name) match = std::find_if(match, open_.rend(), [&](const Mark& m) { return m.name == mark.name; });
        if (match == open_.rend()) match = open_.rbegin();
        track_.slices.push_back({{match->time_ns, mark.time_ns}, match->name, match->note});
        open_.erase(match.base() - 1);
    }

    void close_all() {
        for (const Mark& mark : open_) {
            const bool task = mark.note != note::kRegion;
            if (!task)
                report(AnomalyKind::NeverEnded, "begins without an end; they last until the end of the trace", mark);
            track_.slices.push_back(
                {{mark.time_ns, timeline_.extent.end_ns}, mark.name, task ? note::kUnfinishedTask : note::kRegion});
            extend(track_.group->extent, timeline_.extent.end_ns);
        }
        open_.clear();
    }

    void report(AnomalyKind kind, std::string_view what, const Mark& mark) {
        draft_.note(kind, what, [&] { return timeline_.place_of(mark.event); });
    }

    Timeline& timeline_;
    Track& track_;
    Draft& draft_;
    std::vector<Mark> open_;
};

}  // namespace

void pair_marks(Timeline& timeline, Draft& draft) {
    for (Track& track : timeline.tracks) {
        MarkPairer(timeline, track, draft).pair();
        sort_outermost_first(track.slices);
    }
}

}  // namespace taskscope::import::chrome
