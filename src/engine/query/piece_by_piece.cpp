#include "engine/query/piece_by_piece.hpp"

#include "base/progress.hpp"
#include "base/text.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMostKeptPhases = 1'000'000;

IdRange<Id<Pieces>> pieces_in_time(const Pieces& pieces, const Selection& selection) {
    const IdRange<Id<Pieces>> all{Id<Pieces>(0), Id<Pieces>(pieces.size())};
    // Phases are numbered from the start.
    const Ns from_ns = selection.phase ? 0 : selection.from_ns.value_or(0);
    return {all.partition_point([&](auto piece) { return pieces.edges_ns[piece.value + 1] <= from_ns; }),
            all.partition_point(
                [&](auto piece) { return pieces.edges_ns[piece.value] < selection.to_ns.value_or(kNever); })};
}

// Calls `visit(index, process, window)` for each piece that holds some of the selection.
template <typename Visit>
void for_each_selected_piece(const Pieces& pieces, Selection selection, bool numbers_tasks, Visit visit) {
    Process described = pieces.read(0, 0);
    if (selection.region) {
        std::vector<std::string> names;
        for (const Label& label : described.labels) names.push_back(label.name);
        selection.region = names[find_name(names, *selection.region, "region")];
    }
    const auto range = pieces_in_time(pieces, selection);
    if (numbers_tasks && !range.empty()) pieces.count_earlier(range.first.value, described);
    Earlier earlier{.tasks = described.earlier.tasks};
    Progress progress("Analysing", range.size());
    bool found = false;
    for (const auto piece : range) {
        if (selection.phase && found && earlier.phases >= selection.phase->last) return;
        Process process = pieces.read(piece.value, piece.value + 1);
        earlier.time_ns = process.earlier.time_ns;
        process.earlier = earlier;
        earlier.phases += Phases(process).all().size();
        earlier.tasks += static_cast<std::uint64_t>(
            std::count(process.tasks.kind.begin(), process.tasks.kind.end(), TaskKind::Explicit));
        const std::vector<Interval> window = window_of(process, selection);
        found = found || !window.empty();
        if (!window.empty()) visit(piece.value, std::move(process), window);
        progress.add(1);
    }
    if (!found || (selection.phase && selection.phase->last > earlier.phases && !selection.to_ns))
        refuse_empty_window(selection, described.file, pieces.edges_ns.back(), earlier.phases);
}

// Each piece's steps are far shorter than those of the whole.
class JoinedSeries {
public:
    void add(const Interval& piece, const Course::Series& means) { pieces_.emplace_back(piece, means); }

    Course::Series means(Ns duration_ns, std::size_t count) const {
        TimeBins bins({0, duration_ns}, count);
        for (const auto& [piece, means] : pieces_) {
            const auto edge_ns = [&, &own = piece, steps = means.size()](std::size_t i) {
                return own.begin_ns + scaled(own.duration_ns(), ratio(i, steps));
            };
            for (std::size_t i = 0; i < means.size(); ++i) bins.add({edge_ns(i), edge_ns(i + 1)}, means[i]);
        }
        return bins.means();
    }

private:
    std::vector<std::pair<Interval, Course::Series>> pieces_;
};

class JoinedCourse {
public:
    void add(const Interval& piece, Course later) {
        const auto shift = [&](Interval& interval) {
            interval = {interval.begin_ns + piece.begin_ns, interval.end_ns + piece.begin_ns};
        };
        for (const Cause cause : kCauses) workers_[cause].add(piece, later.workers[cause]);
        counts_tasks_ = counts_tasks_ && !later.submitted.empty();
        submitted_.add(piece, later.submitted);
        ready_.add(piece, later.ready);
        for (const auto& [id, means] : later.ready_by_worker) ready_by_worker_[id].add(piece, means);
        for (const auto& [id, means] : later.queued_by_worker) queued_by_worker_[id].add(piece, means);
        for (Phase& phase : later.phases) {
            shift(phase.interval);
            if (course_.phase_count++ < kMostKeptPhases) course_.phases.push_back(phase);
        }
        for (IterationSpan& span : later.iterations) {
            shift(span.interval);
            course_.iterations.push_back(span);
        }
    }

    Course finish(Ns duration_ns, std::size_t bins) {
        for (const Cause cause : kCauses) course_.workers[cause] = workers_[cause].means(duration_ns, bins);
        course_.iterations = merged(std::move(course_.iterations));
        for (const auto& [id, series] : queued_by_worker_)
            course_.queued_by_worker.emplace_back(id, series.means(duration_ns, bins));
        if (!counts_tasks_) return std::move(course_);
        course_.submitted = submitted_.means(duration_ns, bins);
        course_.ready = ready_.means(duration_ns, bins);
        for (const auto& [id, series] : ready_by_worker_)
            course_.ready_by_worker.emplace_back(id, series.means(duration_ns, bins));
        return std::move(course_);
    }

private:
    Course course_;
    bool counts_tasks_ = true;
    PerCause<JoinedSeries> workers_;
    JoinedSeries submitted_;
    JoinedSeries ready_;
    std::map<std::uint32_t, JoinedSeries> ready_by_worker_;
    std::map<std::uint32_t, JoinedSeries> queued_by_worker_;
};

// Gains in different pieces do add. A flaw's evidence is that of the piece in which it weighs most.
class JoinedFindings {
public:
    void add(const Interval& piece, const Findings& later) {
        for (const Finding& finding : later.ranked) {
            Sum& sum = by_id_[finding.flaw.id];
            const Gain gain = finding.gain.value_or(Gain());
            sum.gain = {sum.gain.recorded_ns + gain.recorded_ns, sum.gain.low_ns + gain.low_ns,
                        sum.gain.high_ns + gain.high_ns};
            sum.observed_ns += finding.flaw.observed_ns;
            sum.seen_during_ns += piece.duration_ns();
            if (sum.plainest && finding.flaw.observed_ns <= sum.plainest->flaw.observed_ns) continue;
            sum.plainest = finding;
            sum.piece = piece;
        }
        if (!later.ranked.empty())
            together_ns_ += later.combined_gain_ns.value_or(later.ranked.front().gain.value_or(Gain()).recorded_ns);
        if (later.advice) advice_ns_[later.advice->kernel] += later.advice->gain_ns.value_or(0);
    }

    Findings finish(Ns duration_ns, const Available<Baseline>& baseline) {
        constexpr double kLeastDistortedShare = 0.15;
        const bool trusted = baseline && baseline->trusted();
        Findings findings;
        for (auto& [id, sum] : by_id_) {
            Finding& finding = sum.plainest.value();
            Flaw& flaw = finding.flaw;
            const bool gains =
                trusted && ratio(sum.gain.recorded_ns, duration_ns) >= std::max(flaw.min_gain, baseline->error);
            const bool plain = !trusted && ratio(sum.observed_ns, duration_ns) >= kMinUnconfirmedShare;
            if (flaw.distorts ? ratio(sum.seen_during_ns, duration_ns) < kLeastDistortedShare : !gains && !plain)
                continue;
            finding.gain = gains ? std::optional(sum.gain) : std::nullopt;
            flaw.observed_ns = sum.observed_ns;
            if (sum.piece.duration_ns() < duration_ns)
                flaw.evidence += fmt::format(" Those figures are from {} to {}; the flaw shows in {} of the run.",
                                             format_duration(sum.piece.begin_ns), format_duration(sum.piece.end_ns),
                                             format_percent(ratio(sum.seen_during_ns, duration_ns)));
            findings.ranked.push_back(std::move(finding));
        }
        sort_best_first(findings.ranked);
        if (trusted && findings.ranked.size() > 1) findings.combined_gain_ns = together_ns_;
        const auto best = std::max_element(advice_ns_.begin(), advice_ns_.end(),
                                           [](const auto& a, const auto& b) { return a.second < b.second; });
        if (findings.ranked.empty() && best != advice_ns_.end())
            findings.advice = {best->first, trusted && by_id_.empty() ? std::optional(best->second) : std::nullopt};
        return findings;
    }

private:
    struct Sum {
        std::optional<Finding> plainest;
        Interval piece;
        Gain gain;
        Ns observed_ns = 0;
        Ns seen_during_ns = 0;
    };

    std::map<std::string, Sum> by_id_;
    std::map<std::string, Ns> advice_ns_;
    Ns together_ns_ = 0;
};

// What any piece lacks, the whole does.
template <typename T, typename Add>
void add_if_known(Available<T>& sum, const Available<T>& more, Add add) {
    if (!sum) return;
    T value = *sum;
    if (more) add(value, *more);
    sum = more ? Available<T>(std::move(value)) : Unavailable{more.because()};
}

void append_report(ProcessReport& whole, const ProcessReport& later) {
    whole.workers = std::max(whole.workers, later.workers);
    whole.model_bytes = std::max(whole.model_bytes, later.model_bytes);
    whole.unfinished_tasks += later.unfinished_tasks;
    whole.edges += later.edges;
    whole.backward_edges += later.backward_edges;
    whole.time += later.time;
    whole.runtime_calls_ns += later.runtime_calls_ns;
    if (later.lock.held_ns > whole.lock.held_ns) whole.lock.name = later.lock.name;
    whole.lock.held_ns += later.lock.held_ns;
    for (const WorkerReport& worker : later.by_worker) {
        const auto same = std::find_if(whole.by_worker.begin(), whole.by_worker.end(),
                                       [&](const WorkerReport& w) { return w.is(worker.worker); });
        same != whole.by_worker.end() ? same->add(worker) : whole.by_worker.push_back(worker);
    }
    add_if_known(whole.work, later.work, [](WorkAndSpan& sum, const WorkAndSpan& more) {
        sum = {sum.work_ns + more.work_ns, sum.worker_work_ns + more.worker_work_ns, sum.span_ns + more.span_ns,
               sum.task_span_ns + more.task_span_ns, std::max(sum.depth, more.depth)};
    });
    add_if_known(whole.area, later.area, [](AreaBound& sum, const AreaBound& more) {
        sum = {sum.time_ns + more.time_ns, more.time_ns > sum.time_ns ? more.ideal_split : sum.ideal_split};
    });
}

void append_process(Process& whole, const Process& later) {
    whole.duration_ns += later.duration_ns;
    whole.measurements.folded = whole.measurements.folded || later.measurements.folded;
    Health& health = whole.health;
    if (!later.health.gap.empty())
        health.note_gap(later.earlier.time_ns + std::min(later.health.intact_until_ns, later.duration_ns),
                        later.health.gap);
    if (!later.health.unfinished.empty()) health.unfinished = later.health.unfinished;
    health.stalled_ns += later.health.stalled_ns;
    health.unmatched_records += later.health.unmatched_records;
    health.backward_steps += later.health.backward_steps;
}

}  // namespace

Summary summarise_piece_by_piece(Trace& trace, const Pieces& pieces, const Selection& selection,
                                 const AnalysisOptions& options) {
    Process& whole = trace.processes.front() = pieces.read(0, 0);
    if (selection.limits_time()) whole.whole_duration_ns = pieces.edges_ns.back();
    Summary summary{
        .trace = trace, .selection = selection.description(), .path = ObservedPath(), .baseline = Baseline()};
    ProcessReport report{.work = WorkAndSpan(), .area = AreaBound()};
    JoinedCourse course;
    JoinedFindings findings;
    Ns missed_ns = 0;
    std::size_t count = 0;
    for_each_selected_piece(
        pieces, selection, true, [&](std::size_t /*index*/, Process process, const std::vector<Interval>& window) {
            if (selection.limits_time()) cut_to_window(process, window);
            const Interval piece{whole.duration_ns, whole.duration_ns + process.duration_ns};
            append_process(whole, process);
            Trace own{trace.path};
            own.processes.push_back(std::move(process));
            const OpenTrace open(std::move(own), options);
            Summary later = summarise(open);
            append_report(report, later.processes.front());
            summary.profile.merge(std::move(later.profile));
            summary.sampled.merge(later.sampled, 0);
            course.add(piece, std::move(later.course));
            if (later.findings) findings.add(piece, *later.findings);
            if (later.overhead)
                summary.overhead = {summary.overhead.value_or(Overhead()).estimated_ns + later.overhead->estimated_ns};
            add_if_known(summary.path, later.path,
                         [](ObservedPath& sum, const ObservedPath& more) { sum.merge(more); });
            add_if_known(summary.baseline, later.baseline, [&](Baseline& sum, const Baseline& more) {
                missed_ns += std::abs(more.simulated_ns - piece.duration_ns());
                sum = {sum.simulated_ns + more.simulated_ns, ratio(missed_ns, piece.end_ns)};
            });
            ++count;
        });
    summary.work = report.work;
    add_process(summary, {std::move(report)});
    summary.course = course.finish(whole.duration_ns, options.bins);
    summary.findings = summary.work ? Available(findings.finish(whole.duration_ns, summary.baseline))
                                    : Unavailable{summary.work.because()};
    if (summary.overhead) summary.overhead->share = ratio(summary.overhead->estimated_ns, whole.duration_ns);
    if (count > 1 && pieces.has_edges_across) {
        summary.edges.reset();
        summary.knows_depth = false;
        summary.warnings.emplace_back(
            "the run was read phase by phase, so the dependencies between phases are not counted");
    }
    conclude(summary, Depth::Findings);
    return summary;
}

Process read_selected_pieces(const Pieces& pieces, const Selection& selection) {
    auto range = pieces_in_time(pieces, selection);
    std::size_t earlier_phases = 0;
    if (selection.phase || selection.region || range.empty()) {
        range = {};
        for_each_selected_piece(pieces, selection, false,
                                [&](std::size_t index, const Process& piece, const auto& /*window*/) {
                                    if (range.empty()) earlier_phases = piece.earlier.phases;
                                    range = {range.empty() ? Id<Pieces>(index) : range.first, Id<Pieces>(index + 1)};
                                });
    }
    Process process = pieces.read(range.first.value, range.last.value);
    process.earlier.phases = earlier_phases;
    pieces.count_earlier(range.first.value, process);
    return process;
}

}  // namespace taskscope
