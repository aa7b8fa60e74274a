#include "present/export/html/report.hpp"

#include <zlib.h>
#include <set>

#include "base/text.hpp"
#include "present/export/html/page.hpp"
#include "present/json/view_json.hpp"
#include "present/timeline/notable_tasks.hpp"
#include "present/timeline/what_ifs.hpp"
#include "present/views/prepared_answers.hpp"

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
        : json_(json), view_(view), axis_{0, std::max<Ns>(view.trace.wall_ns(), 1)} {
        for (const auto& process : view.processes) task_count_ += process->index.size();
        whole_ = task_count_ <= task_limit;
        span_limit_ =
            std::max<std::size_t>(kSpansPerTask * task_limit / std::max<std::size_t>(view.lanes.size() / 4, 1), 64);
        for (std::size_t i = 0; i < kPaths; ++i) steps_[i] = view.path_steps_in(view.paths[i], axis_, SIZE_MAX / 2);
        if (whole_) return;
        span_limit_ = 64;
        for (std::size_t i = 0; i < kPaths; ++i) {
            keep_heaviest(steps_[i], std::min(kKeptOfEach, task_limit),
                          [&](std::size_t step) { return view.on_axis(view.paths[i].stops[step]).duration_ns(); });
            std::sort(steps_[i].begin(), steps_[i].end());
        }
        choose_tasks(std::min(kKeptOfEach, task_limit));
    }

    std::string write() {
        json_.key("overview").object([&] { write_overview(json_, view_); });
        write_pictures();
        write_tracks(json_, view_,
                     {axis_, std::min<std::size_t>(kOverviewPixels, static_cast<std::size_t>(axis_.end_ns))});
        json_.objects("paths", view_.paths, [&](const Path& path) {
            write_path_steps(json_, view_, path, steps_[static_cast<std::size_t>(&path - view_.paths.data())]);
        });
        write_arrows(json_, "messages", view_.arrows.sample(axis_, 0, view_.lanes.size(), kMaxArrows));
        write_arrows(json_, "hand_overs", view_.hand_overs.sample(axis_, 0, view_.lanes.size(), kMaxArrows));
        write_tasks();
        write_forecasts();
        std::string left_out;
        if (!whole_) {
            left_out = fmt::format(
                "This report holds {} of the run's {}: the findings' evidence, the longest of each kernel and on the "
                "paths, and "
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
            if (task && view_.trace.processes[process].tasks.kind[task] == TaskKind::Explicit)
                kept_.emplace(process, task);
        };
        const auto main = view_.summary.main;
        for (std::size_t i = 0; i < kPaths; ++i) {
            for (const std::size_t step : steps_[i]) {
                const auto [process, strand] = view_.paths[i].stops[step];
                keep(process, view_.trace.processes[process].strands.task[strand]);
            }
        }
        const NotableTasks notable = notable_tasks_of(view_);
        keep(notable.last.process, notable.last.task);
        const BigVector<NamedTimes>& kernels = view_.summary.profile.kernels;
        for (const NamedTimes& kernel : std::span(kernels).first(std::min(kernels.size(), outlier_count))) {
            const auto own = notable.by_kernel.find(kernel.name);
            if (own == notable.by_kernel.end()) continue;
            for (const RunTaskRef& task : {own->second.longest, own->second.worst_outlier})
                keep(task.process, task.task);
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
        constexpr std::size_t kFasterKernels = 4;
        const WhatIfs what_ifs = what_ifs_of(view_.summary);
        const ForecastRequest plain{.workers = what_ifs.workers_vary ? what_ifs.workers : std::vector<std::size_t>(),
                                    .with_range = what_ifs.small};
        std::vector<ForecastRequest> requests{plain};
        for (std::size_t i = 0; what_ifs.small && i < std::min(what_ifs.kernels.size(), kFasterKernels); ++i) {
            for (const double factor : {2.0, 4.0})
                requests.emplace_back(plain).speedups = {{what_ifs.kernels[i], factor}};
        }
        if (view_.summary.spans_ranks()) {
            requests.emplace_back(plain).balance = true;
            requests.emplace_back(plain).instant_network = true;
        }
        if (!what_ifs.unavailable.empty()) requests.clear();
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
    std::array<std::vector<std::size_t>, kPaths> steps_;
    std::set<std::pair<std::size_t, TaskId>> kept_;  // with its process
};

}  // namespace

Report make_report(Runs runs, const views::Surroundings& surroundings, std::size_t task_limit) {
    Report report;
    const std::string data = json_object([&](JsonWriter& json) {
        json.objects("runs", runs, [&](const auto& run) {
            if (std::string left_out = RunWriter(json, *run, task_limit).write(); !left_out.empty())
                report.left_out.push_back(std::move(left_out));
            json.key("answers").object(
                [&] { views::write_prepared_answers(json, runs, *run, surroundings, report.source_files); });
        });
        write_comparison(json, runs);
        json.text_or_null("series", surroundings.series.kind());
    });
    report.html = viewer_page(gzip(data));
    return report;
}

}  // namespace taskscope
