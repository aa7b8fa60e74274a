#include "present/export/html/report.hpp"

#include <zlib.h>
#include <set>

#include "base/text.hpp"
#include "present/export/html/page.hpp"
#include "present/json/view_json.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kOverviewPixels = 4096;
constexpr std::size_t kPixelBudget = 1 << 20;  // for all lanes together
constexpr std::size_t kKeptOfEach = 2000;      // steps of the path, and outliers
constexpr std::size_t kMaxArrows = 50'000;
constexpr std::size_t kSpansPerTask = 20;

std::string gzip(const std::string& text) {
    z_stream stream{};
    constexpr int kGzipWindow = 15 + 16;
    if (text.size() > UINT32_MAX / 2 ||
        deflateInit2(&stream, 6, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw InputError("the report is too large; lower --max-tasks");
    }
    std::string packed(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

template <typename List, typename Weight>
void keep_heaviest(List& items, std::size_t count, Weight weight_of) {
    if (items.size() <= count) return;
    std::nth_element(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count), items.end(),
                     [&](const auto& a, const auto& b) { return weight_of(a) > weight_of(b); });
    items.resize(count);
}

class RunWriter {
public:
    RunWriter(JsonWriter& json, const TraceView& view, std::size_t task_limit)
        : json_(json),
          view_(view),

          axis_{0, std::max<Ns>(view.trace.wall_ns(), 1)} {
        for (const auto& process : view.processes) task_count_ += process->index.size();
        whole_ = task_count_ <= task_limit;
        span_limit_ =
            std::max<std::size_t>(kSpansPerTask * task_limit / std::max<std::size_t>(view.lanes.size() / 4, 1), 64);
        steps_ = view.path_steps_in(axis_, SIZE_MAX / 2);
        if (whole_) return;
        span_limit_ = 64;
        keep_heaviest(steps_, std::min(kKeptOfEach, task_limit),
                      [&](std::size_t step) { return view.on_axis(view.path[step]).duration_ns(); });
        std::sort(steps_.begin(), steps_.end());
        choose_tasks(std::min(kKeptOfEach, task_limit));
    }

    std::string write() {
        json_.key("overview").object([&] { write_overview(json_, view_); });
        write_pictures();
        write_tracks(json_, view_,
                     {axis_, std::min<std::size_t>(kOverviewPixels, static_cast<std::size_t>(axis_.end_ns))});
        write_path_steps(json_, view_, steps_);
        write_arrows(json_, view_.arrows.sample(axis_, 0, view_.lanes.size(), kMaxArrows));
        write_tasks();
        write_forecasts();
        std::string left_out;
        if (!whole_) {
            left_out = fmt::format(
                "This report holds {} of the run's {}: the findings' evidence, the longest on the critical path and "
                "the worst outliers. The others show only as shares of {} pixels. `taskscope view` has everything.",
                format_count(kept_.size()), count_of(task_count_, "task"), format_count(pixels()));
        } else if (coarse_lanes_) {
            left_out = fmt::format(
                "Lanes with more than {} intervals show only as shares of {} pixels. `taskscope view` has everything.",
                format_count(span_limit_), format_count(pixels()));
        }
        json_.text_or_null("left_out", left_out);
        return left_out;
    }

private:
    std::size_t pixels() const {
        return std::min(
            std::clamp<std::size_t>(kPixelBudget / std::max<std::size_t>(view_.lanes.size(), 1), 64, kOverviewPixels),
            static_cast<std::size_t>(axis_.end_ns));
    }

    void choose_tasks(std::size_t outlier_count) {
        const ProcessAnalysis& analysis = view_.main->analysis;
        const auto keep = [&](std::size_t process, TaskId task) {
            if (view_.trace.processes[process].tasks.kind[task] == TaskKind::Explicit) kept_.emplace(process, task);
        };
        const auto main = view_.summary.main;
        for (const std::size_t step : steps_) {
            const auto [process, strand] = view_.path[step];
            keep(process, view_.trace.processes[process].strands.task[strand]);
        }
        BigVector<Outlier> outliers = analysis.spread().outliers;
        std::erase_if(outliers, [](const Outlier& outlier) { return !outlier.stands_out(); });
        keep_heaviest(outliers, outlier_count, [](const Outlier& outlier) { return outlier.duration_ns; });
        for (const Outlier& outlier : outliers) keep(main, outlier.task);
        const Available<Findings>& findings = view_.summary.findings;
        for (const Finding& finding : findings ? std::span(findings->ranked) : std::span<const Finding>()) {
            for (const TaskId task : finding.flaw.tasks) keep(finding.process, task);
        }
    }

    // Spans serve every mode; shares of pixels need a picture for each.
    void write_pictures() {
        coarse_lanes_ = std::any_of(view_.lanes.begin(), view_.lanes.end(), [&](const auto& lane) {
            return !lane->spans(view_.range_in(*lane, axis_), span_limit_);
        });
        json_.field("width", pixels());
        json_.objects("pictures", kModes, [&](Mode mode) {
            if (mode != Mode::Kernel && (!coarse_lanes_ || view_.legend.of(mode).empty())) return;
            write_lanes(json_, view_, {{axis_, pixels()}, mode, 0, view_.lanes.size(), span_limit_});
        });
    }

    void write_tasks() {
        std::vector<std::pair<std::size_t, TaskId>> tasks(kept_.begin(), kept_.end());
        for (std::size_t i = 0; i < view_.processes.size(); ++i) {
            const ProcessView& process = *view_.processes[i];
            for (const TaskId task : whole_ ? process.index.in_order() : std::span<const TaskId>())
                tasks.emplace_back(i, task);
        }
        json_.objects("tasks", tasks, [&](const auto& entry) { write_task(json_, view_, entry.first, entry.second); });
    }

    // The page cannot simulate, so it gets the answers to a grid of questions, which shrinks as the run grows.
    void write_forecasts() {
        constexpr std::size_t kMostStrandsForAGrid = 20'000;
        std::size_t strands = 0;
        for (const Process& process : view_.trace.processes) strands += process.strands.size();
        const bool small = strands <= kMostStrandsForAGrid;
        const std::size_t observed = std::max<std::size_t>(view_.summary.processes[view_.summary.main].workers, 1);
        std::set<std::size_t> counts{observed};
        if (has_task_runtime(view_.trace)) counts.insert({2 * observed, 4 * observed});
        if (has_task_runtime(view_.trace) && small) counts.insert({1, 2, 4, 8, 16, 32, 64, 128});
        std::erase_if(counts, [](std::size_t count) { return count > kMaxSimulatedWorkers; });
        std::vector<ForecastRequest> requests{{.workers = {counts.begin(), counts.end()}, .with_range = small}};
        const Profile& profile = view_.summary.profile;
        const BigVector<NamedTimes>& kernels = profile.kernels.empty() ? profile.parallel_regions : profile.kernels;
        for (const NamedTimes& kernel :
             std::span(kernels).first(std::min<std::size_t>(kernels.size(), small ? 4 : 0))) {
            for (const double factor : {2.0, 4.0})
                requests.push_back({requests.front().workers, {{kernel.name, factor}}});
        }
        json_.objects("forecasts", requests,
                      [&](const ForecastRequest& request) { write_fields(json_, forecast(view_.open, request)); });
    }

    JsonWriter& json_;
    const TraceView& view_;

    Interval axis_;
    std::size_t task_count_ = 0;
    bool whole_ = true;
    bool coarse_lanes_ = false;
    std::size_t span_limit_ = 0;
    std::vector<std::size_t> steps_;
    std::set<std::pair<std::size_t, TaskId>> kept_;  // with its process
};

}  // namespace

Report make_report(std::span<const std::unique_ptr<TraceView>> runs, std::size_t task_limit) {
    Report report;
    const std::string data = json_object([&](JsonWriter& json) {
        json.objects("runs", runs, [&](const auto& run) {
            if (std::string left_out = RunWriter(json, *run, task_limit).write(); !left_out.empty())
                report.left_out.push_back(std::move(left_out));
        });
        if (runs.size() == 2)
            json.key("diff").object([&] { write_fields(json, diff_of(runs[0]->summary, runs[1]->summary)); });
    });
    report.html = viewer_page(gzip(data));
    return report;
}

}  // namespace taskscope
