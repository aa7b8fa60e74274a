#include "engine/query/rank_by_rank.hpp"

#include "base/progress.hpp"
#include "engine/job/reduction.hpp"
#include "engine/query/process_report.hpp"
#include "trace/cluster/clock_survey.hpp"
#include "trace/cluster/packing.hpp"
#include "trace/model/process_builder.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

// What waits to be matched goes to a scratch file beyond this.
constexpr std::size_t kShuffleMemoryBytes = std::size_t{32} << 20;

class RankByRank {
public:
    RankByRank(const cluster::Team& team, Trace& trace, const RankSource& source, const Selection& selection)
        : team_(team), trace_(trace), source_(source), selection_(selection) {}

    std::optional<Summary> summarise(const AnalysisOptions& options) {
        const std::vector<Process> listed = trace_.processes;
        choose_files();
        Progress progress("Analysing", team_.leads() ? files_.size() * (several_clocks_ ? 2 : 1) : 0);
        if (several_clocks_) survey_clocks(progress);
        for (Process process : listed) {
            clocks_.apply(process);
            Ns& first_ns = first_origins_.try_emplace(process.clock_domain, kNever).first->second;
            first_ns = std::min(first_ns, process.origin_ns);
        }
        cluster::share(team_, first_origins_);
        Summary summary{trace_, selection_.description()};
        analyse_all(summary, options, progress);
        if (!team_.leads()) return std::nullopt;
        if (selection_.limits_time() && std::all_of(trace_.processes.begin(), trace_.processes.end(),
                                                    [](const Process& p) { return p.duration_ns == 0; }))
            throw InputError("nothing of the run lies in {}", selection_.description());
        analyse_main(summary, options);
        conclude(summary, Depth::Findings);
        return summary;
    }

private:
    void choose_files() {
        if (team_.leads()) {
            const std::size_t all = trace_.processes.size();
            apply_selection(trace_, {.processes = selection_.processes});
            others_left_out_ = trace_.processes.size() < all;
            several_clocks_ = cluster::has_several_clocks(trace_.processes);
            for (const Process& process : trace_.processes) files_.push_back(process.file);
        }
        cluster::share(team_, files_);
        cluster::share(team_, others_left_out_);
        cluster::share(team_, several_clocks_);
    }

    // A file that could be listed and yet cannot be read stays in the trace, empty.
    Process read(std::size_t index) const {
        try {
            return source_.read_process(files_[index]);
        } catch (const InputError& failure) {
            ProcessBuilder empty;
            empty.process().file = files_[index];
            empty.process().health.note_gap(0, failure.what());
            return empty.finish(0);
        }
    }

    Process prepared(std::size_t index) const {
        Process process = read(index);
        clocks_.apply(process);
        process.communication.others_left_out = others_left_out_;
        const auto first = first_origins_.find(process.clock_domain);
        if (selection_.limits_time() && first != first_origins_.end())
            cut_to_shared_window(process, shared_window(process, selection_, first->second));
        return process;
    }

    void survey_clocks(Progress& progress) {
        cluster::ClockSurvey survey(team_, kShuffleMemoryBytes);
        for (std::size_t first = 0; first < files_.size(); first += team_.size()) {
            const std::size_t index = first + team_.member();
            const std::optional<Process> process = index < files_.size() ? std::optional(read(index)) : std::nullopt;
            survey.add(process ? &*process : nullptr);
            progress.add(team_.size());
        }
        clocks_ = survey.finish();
    }

    std::string analyse_one(std::size_t index, const AnalysisOptions& options, JobReduction& reduction) const {
        if (index >= files_.size()) {
            reduction.add(nullptr);
            return "";
        }
        const Process process = prepared(index);
        const ProcessAnalysis analysis(process, options);
        const AnalysedRank rank{index, process, analysis.phases(), analysis.graph(), analysis.time()};
        reduction.add(&rank);
        return pack_report(process, report_of(analysis));
    }

    // The leader merges in the trace's order, so that not even a rounding depends on the team.
    void analyse_all(Summary& summary, const AnalysisOptions& options, Progress& progress) {
        JobReduction reduction(team_, kShuffleMemoryBytes);
        for (std::size_t first = 0; first < files_.size(); first += team_.size()) {
            for (std::string& report : team_.gather(analyse_one(first + team_.member(), options, reduction))) {
                if (report.empty()) continue;
                add_process(summary, unpack_report(std::move(report), trace_.processes[summary.processes.size()]));
                progress.add(1);
            }
        }
        if (std::optional<ReducedJob> reduced = reduction.finish()) {
            summary.job = std::move(reduced->summary);
            summary.path = std::move(reduced->path);
        }
    }

    void analyse_main(Summary& summary, const AnalysisOptions& options) {
        const auto busiest = std::max_element(
            summary.processes.begin(), summary.processes.end(),
            [](const ProcessReport& a, const ProcessReport& b) { return a.claim_to_be_main < b.claim_to_be_main; });
        summary.main = static_cast<std::size_t>(busiest - summary.processes.begin());
        const ProcessAnalysis main(trace_.processes[summary.main] = prepared(summary.main), options);
        summary.course = course_of(main, options);
        if (!source_.read_whole) return answer_without_graph(summary, main, options);
        const OpenTrace whole(source_.read_whole(), options);
        if (!summary.job) summary.path = whole.path();
        add_path(summary.sampled, whole.trace, whole.path());
        add_answers_of_graph(summary, whole, Depth::Findings);
    }

    void answer_without_graph(Summary& summary, const ProcessAnalysis& main, const AnalysisOptions& options) const {
        const Unavailable too_large{
            "the processes were read one at a time, and their graph together is too large; choose some with --process"};
        summary.work = too_large;
        summary.baseline = too_large;
        summary.delays = too_large;
        if (!summary.job) summary.path = too_large;
        RunObservations seen{.main = summary.main, .wall_ns = trace_.wall_ns()};
        if (summary.job && summary.job->unmatched_because.empty())
            seen.job.emplace(JobObservations{trace_, *summary.job, nullptr, main.process.origin_ns});
        const std::array at_hand{&main};
        summary.findings =
            find_flaws(trace_, std::span(at_hand).first(main.graph() ? 1 : 0), std::move(seen), options.thorough);
    }

    const cluster::Team& team_;
    Trace& trace_;
    const RankSource& source_;
    const Selection& selection_;
    std::vector<std::string> files_;
    bool others_left_out_ = false;
    bool several_clocks_ = false;
    cluster::Clocks clocks_;
    std::map<std::string, Ns> first_origins_;
};

}  // namespace

std::optional<Summary> summarise_rank_by_rank(const cluster::Team& team, Trace& trace, const RankSource& source,
                                              const Selection& selection, const AnalysisOptions& options) {
    return RankByRank(team, trace, source, selection).summarise(options);
}

}  // namespace taskscope
