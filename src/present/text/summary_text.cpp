#include <fmt/format.h>
#include <numeric>

#include "base/text.hpp"
#include "present/text/devices_text.hpp"
#include "present/text/job_text.hpp"
#include "present/text/locks_text.hpp"
#include "present/text/loops_text.hpp"
#include "present/text/measured_text.hpp"
#include "present/text/reports.hpp"
#include "present/text/sampled_text.hpp"
#include "trace/model/hang.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kBarWidth = 20;

class SummaryText {
public:
    SummaryText(Page& page, const Summary& summary, bool everything)
        : page_(page),
          summary_(summary),
          main_(summary.main_process()),
          report_(summary.processes[summary.main]),
          everything_(everything) {}

    void write() {
        write_heading();
        write_overhead();
        if (summary_.workers > 0 && !summary_.lacks(&Unobserved::times)) {
            write_bound();
            write_causes();
            write_efficiency();
            write_findings();
        }
        write_devices(page_, summary_, everything_);
        write_times("kernel", summary_.profile.kernels, true);
        if (everything_ || !loops_fill_regions())
            write_times("parallel region", summary_.profile.parallel_regions, true);
        write_loops();
        if (everything_ || !regions_repeat_kernels(summary_.profile))
            write_times("region", summary_.profile.regions, false);
        write_measured(page_, summary_.profile, everything_);
        write_locks(page_, summary_.profile.locks, summary_.trace.wall_ns(), everything_);
        write_sampled(page_, summary_, everything_);
        write_ranks();
        if (!(main_.communication.rank_is_worker || devices_are_workers(main_)) || everything_) write_workers();
        if (!(threads_are_workers(main_) || devices_are_workers(main_)) || everything_) write_phases();
        if (everything_) write_details();
        page_.blank();
        if (shortened_) page_.line("`taskscope summary --all` lists everything.", Style::Faint);
        for (const std::string& warning : summary_.warnings) page_.paragraph("warning: ", warning, Style::Warning);
    }

private:
    std::size_t shown(std::size_t count, std::size_t limit) {
        // A line that says "1 more" could as well show it.
        if (everything_ || count <= limit + 1) return count;
        shortened_ = true;
        return limit;
    }

    void write_more(std::size_t hidden, std::string_view noun) {
        if (hidden > 0) page_.line(fmt::format("and {}", count_of(hidden, fmt::format("more {}", noun))), Style::Faint);
    }

    // Where nothing at all was seen, "0 tasks" is the news.
    bool speaks_of_tasks() const {
        const Profile& profile = summary_.profile;
        return !main_.communication.rank_is_worker && !threads_are_workers(main_) &&
               (profile.tasks + profile.unfinished_tasks + profile.cancelled_tasks > 0 ||
                profile.parallel_regions.empty());
    }

    void write_with_tasks(Table table) {
        const auto column = std::find(table.header.begin(), table.header.end(), "tasks") - table.header.begin();
        if (!speaks_of_tasks()) {
            table.alignment.erase(table.alignment.begin() + column);
            table.header.erase(table.header.begin() + column);
            for (auto& row : table.rows) row.erase(row.begin() + column);
        }
        page_.blank();
        page_.table(std::move(table));
    }

    void write_heading() {
        std::vector<std::string> runtimes;
        for (const Runtime& runtime : main_.runtimes) {
            runtimes.push_back(fmt::format("{}{}{}{}{}", runtime.name, runtime.version.empty() ? "" : " ",
                                           runtime.version, runtime.scheduler.empty() ? "" : ", ", runtime.scheduler));
        }
        page_.paragraph("",
                        main_.command + (summary_.selection.empty() ? "" : fmt::format(" ({})", summary_.selection)),
                        Style::Faint);
        const bool only_ranks = main_.communication.rank_is_worker;
        std::string text =
            summary_.lacks(&Unobserved::times) ? "A graph without times" : format_duration(summary_.trace.wall_ns());
        if (summary_.workers > 0 && !only_ranks)
            text += " on " + count_of(summary_.workers, devices_are_workers(main_) ? "GPU" : "worker");
        if (summary_.job) {
            text += (only_ranks ? " on " : " in ") + count_of(summary_.job->ranks.size(), "rank");
        } else if (summary_.processes.size() > 1) {
            text += fmt::format(" in {} processes", format_count(summary_.processes.size()));
        }
        if (!runtimes.empty()) text += fmt::format(" ({})", fmt::join(runtimes, "; "));
        std::vector<std::string> counts;
        const bool has_tasks = speaks_of_tasks();
        if (has_tasks)
            counts.push_back(count_of(summary_.profile.tasks, devices_are_workers(main_) ? "operation" : "task"));
        if (const std::uint64_t cancelled = summary_.profile.cancelled_tasks; cancelled > 0)
            counts.push_back(format_count(cancelled) + " more cancelled");
        if (has_tasks && summary_.edges) counts.push_back(count_of(*summary_.edges, "edge"));
        if (summary_.profile.transfer_count > 0) {
            counts.push_back(fmt::format("{} ({})", count_of(summary_.profile.transfer_count, "transfer"),
                                         format_bytes(summary_.profile.transfer_bytes)));
        }
        if (const auto messages = summary_.messages(); messages && (*messages > 0 || summary_.job))
            counts.push_back(count_of(*messages, "message"));
        if (const std::optional<JobSummary>& job = summary_.job) {
            if (job->total.bytes > 0) counts.back() += fmt::format(" ({})", format_bytes(job->total.bytes));
            if (job->collectives > 0) counts.push_back(count_of(job->collectives, "collective"));
        }
        page_.paragraph("",
                        fmt::format("{}{}{}{}", text, counts.empty() ? "" : ": ", fmt::join(counts, ", "),
                                    summary_.trace.complete() ? "" : " (incomplete)"),
                        Style::Bold);
    }

    void write_overhead() {
        const std::optional<Overhead>& overhead = summary_.overhead;
        if (!overhead || !(everything_ || overhead->bends_the_answer())) return;
        page_.paragraph(
            "",
            fmt::format("taskscope's own overhead is about {} of this run{}", format_percent(overhead->share),
                        overhead->bends_the_answer() ? ", enough to bend what follows." : "."),
            overhead->bends_the_answer() ? Style::Warning : Style::Faint);
    }

    void write_ranks() {
        if (!summary_.job) return;
        const std::size_t count = shown(summary_.job->ranks.size(), 7);
        page_.blank();
        page_.table(rank_table(summary_, *summary_.job, count));
        write_more(summary_.job->ranks.size() - count, "rank");
        for (const RankDelay& delay :
             everything_&& summary_.delays ? std::span(summary_.delays->places) : std::span<const RankDelay>())
            page_.paragraph("", fmt::format("Rank {} made others wait {} by {}.", delay.rank,
                                            format_duration(delay.caused_ns), delay.place));
        std::size_t blocked = 0;
        for (const RankSummary& rank : summary_.job->ranks) {
            const std::optional<BlockedCall>& call = summary_.trace.processes[rank.process].communication.blocked;
            if (call && ++blocked <= count)
                page_.paragraph("", fmt::format("Rank {} ended in {}.", rank.rank, describe(*call)));
        }
    }

    void write_bound() {
        if (!summary_.work && summary_.idle_explained)
            return page_.paragraph("",
                                   "The best possible time is unavailable, because " + summary_.work.because() + ".");
        if (!summary_.work)
            return page_.paragraph("", "The critical path and the causes of idle time are unavailable, because " +
                                           summary_.work.because() + ".");
        const WorkAndSpan& work = *summary_.work;
        if (!report_.devices.devices.empty())
            return page_.paragraph("", fmt::format("No schedule can beat {}: the critical path through host and device",
                                                   format_duration(work.span_ns)));
        const bool mixed = report_.area && !report_.area->ideal_split.empty();
        std::string area = mixed ? "area bound " + format_duration(report_.area->time_ns)
                                 : fmt::format("work {} / {}", format_duration(work.worker_work_ns),
                                               count_of(summary_.workers, "worker"));
        if (summary_.spans_ranks())
            area = fmt::format("the busiest rank's work {} per worker",
                               format_duration(summary_.area_bound_ns.value_or(0)));
        if (!summary_.job && summary_.processes.size() > 1)
            area = fmt::format("work {} per worker", format_duration(summary_.area_bound_ns.value_or(0)));
        const std::string path = "critical path " + format_duration(work.span_ns);
        if (report_.lock.held_ns >= summary_.bound_ns && report_.lock.held_ns > work.span_ns)
            return page_.paragraph("", fmt::format("No schedule can beat {}: the lock in {} is held that long ({}, {})",
                                                   format_duration(summary_.bound_ns), report_.lock.name, area, path));
        const bool path_binds = work.span_ns >= summary_.bound_ns;
        page_.paragraph(
            "", fmt::format("No schedule can beat {}: {} ({}, parallelism {:.1f})", format_duration(summary_.bound_ns),
                            path_binds ? path : area, path_binds ? area : path, ratio(work.work_ns, work.span_ns)));
    }

    void write_causes() {
        std::vector<Cause> causes(kCauses.begin(), kCauses.end());
        std::stable_sort(causes.begin() + 1, causes.end(),
                         [&](Cause a, Cause b) { return summary_.time[a] > summary_.time[b]; });
        Table table{"lrll"};
        for (const Cause cause : causes) {
            const double share = ratio(summary_.time[cause], summary_.time.sum());
            if (cause != Cause::Executing && (everything_ ? share == 0 : share < 0.001)) continue;
            table.rows.push_back(
                {std::string(name_of(cause)), format_percent(share), bar(share, kBarWidth),
                 std::string(devices_are_workers(main_) ? meaning_on_device(cause) : meaning_of(cause))});
        }
        page_.blank();
        page_.table(std::move(table));
        std::vector<double> busy = summary_.course.workers[Cause::Executing];
        for (double& workers : busy) workers = ratio(workers, report_.workers);
        page_.line("over time     " + sparkline(busy) +
                   (summary_.spans_ranks() ? fmt::format("  rank {}", main_.rank.value_or(0)) : ""));
        write_core_use(page_, summary_.sampled, everything_);
        const Ns outside_ns =
            main_.duration_ns - report_.time.sum() / static_cast<Ns>(std::max<std::size_t>(report_.workers, 1));
        if (ratio(outside_ns, main_.duration_ns) > 0.05) {
            page_.paragraph("",
                            fmt::format("These shares leave out {} before the workers started or after they stopped.",
                                        format_duration(outside_ns)),
                            Style::Faint);
        }
    }

    void write_efficiency() {
        const std::optional<Efficiency>& known = summary_.efficiency;
        if (!known || !(everything_ || summary_.spans_ranks())) return;
        std::string text = fmt::format("{} = load balance {} x communication {}", format_percent(known->parallel()),
                                       format_percent(known->load_balance), format_percent(known->communication));
        if (const std::optional<double> serialisation = known->serialisation(); serialisation && summary_.job)
            text += fmt::format(" (serialisation {} x transfer {})", format_percent(*serialisation),
                                format_percent(known->transfer.value_or(0)));
        page_.paragraph("efficiency    ", text);
    }

    void write_findings() {
        page_.blank();
        if (!summary_.findings || summary_.findings->ranked.empty())
            return page_.paragraph("", summary_.verdict(), summary_.healthy() ? Style::Good : Style::Plain);
        const std::vector<Finding>& ranked = summary_.findings->ranked;
        const std::size_t count = shown(ranked.size(), 3);
        for (std::size_t i = 0; i < count; ++i) {
            const Finding& finding = ranked[i];
            std::string headline = headline_of(finding);
            if (const auto& gain = finding.gain) {
                headline += " (" + format_percent(ratio(gain->recorded_ns, summary_.trace.wall_ns()));
                if (ratio(gain->high_ns - gain->low_ns, gain->recorded_ns) > 0.2) {
                    headline += fmt::format("; {} to {} with other schedulers", format_duration(gain->low_ns),
                                            format_duration(gain->high_ns));
                }
                headline += ")";
            }
            page_.paragraph(fmt::format("{}. ", i + 1), headline, Style::Bold);
            page_.paragraph("   ", finding.flaw.evidence + " " + finding.flaw.action);
        }
        write_more(ranked.size() - count, "finding");
        if (const auto& combined_ns = summary_.findings->combined_gain_ns) {
            page_.line(fmt::format("Gains do not add: the first {} together give {}.",
                                   ranked.size() == 2 ? "two" : "three", format_duration(*combined_ns)),
                       Style::Faint);
        }
        std::vector<std::string_view> ids;
        for (const Finding& finding : std::span(ranked).first(count)) ids.push_back(finding.flaw.id);
        if (count > 0)
            page_.paragraph("", fmt::format("To confirm and mend: taskscope help {}", fmt::join(ids, ", or ")),
                            Style::Faint);
    }

    bool loops_fill_regions() const {
        Ns in_loops_ns = 0;
        Ns in_regions_ns = 0;
        for (const LoopTotals& loop : summary_.profile.loops) in_loops_ns += loop.work_ns + loop.requests_ns;
        for (const NamedTimes& region : summary_.profile.parallel_regions) in_regions_ns += region.durations.total_ns();
        return ratio(in_loops_ns, in_regions_ns) > 0.8;
    }

    void write_loops() {
        const std::vector<LoopTotals>& loops = summary_.profile.loops;
        Ns total_ns = 0;
        for (const LoopTotals& loop : loops) total_ns += loop.work_ns + loop.runtime_ns;
        if (loops.empty() || (!everything_ && ratio(total_ns, summary_.time[Cause::Executing]) < 0.02)) return;
        const std::size_t count = shown(loops.size(), 6);
        page_.blank();
        page_.table(loop_table(std::span(loops).first(count)));
        write_more(loops.size() - count, "loop");
    }

    void write_times(const std::string& noun, const BigVector<NamedTimes>& list, bool on_path) {
        // Around tasks, a parallel region is only a frame.
        Ns total_ns = 0;
        for (const NamedTimes& times : list) total_ns += times.durations.total_ns();
        const bool mere_frame = &list == &summary_.profile.parallel_regions && !everything_ &&
                                ratio(total_ns, summary_.time[Cause::Executing]) < 0.02;
        if (list.empty() || mere_frame) return;
        Table table{"lrrrrrrr", {noun, "calls", "total", "mean", "min", "p50", "p99", "max"}};
        if (list.front().executions > 0) {
            table.header[1] = "executions";
            table.header[3] = "per thread";
        }
        if (on_path && summary_.path) table.header.emplace_back("on path");
        const std::size_t count = shown(list.size(), 6);
        bool estimated = false;
        const bool shows_self = std::any_of(
            list.begin(), list.begin() + static_cast<std::ptrdiff_t>(count),
            [](const NamedTimes& times) { return times.self_ns && *times.self_ns < times.durations.total_ns(); });
        if (shows_self) table.header.emplace_back("self");
        table.alignment.resize(table.header.size(), 'r');
        for (std::size_t i = 0; i < count; ++i) {
            const auto& [name, source, durations, flops, self_ns, executions] = list[i];
            auto& row = table.rows.emplace_back(
                std::vector{name, format_count(executions > 0 ? executions : durations.count())});
            const bool folded = durations.folded_count() > 0;
            const std::string mark = folded && &list == &summary_.profile.regions ? "~" : "";
            estimated = estimated || !mark.empty();
            for (const Ns time_ns : {durations.total_ns(), durations.mean_ns()})
                row.push_back(mark + format_duration(time_ns));
            for (const Ns time_ns :
                 {durations.min_ns(), durations.quantile_ns(0.5), durations.quantile_ns(0.99), durations.max_ns()})
                row.push_back(folded ? "-" : format_duration(time_ns));
            if (const auto share = on_path ? summary_.share_of_path(name) : std::nullopt)
                row.push_back(format_percent(*share));
            if (shows_self) row.push_back(format_duration(std::max<Ns>(0, self_ns.value_or(0))));
        }
        add_rate_columns(table, summary_.profile, std::span(list).first(count));
        if (summary_.lacks(&Unobserved::times)) {
            constexpr std::size_t kNameAndCalls = 2;
            table.alignment.resize(kNameAndCalls);
            table.header.resize(kNameAndCalls);
            for (auto& row : table.rows) row.resize(kNameAndCalls);
        }
        page_.blank();
        page_.table(std::move(table));
        write_more(list.size() - count, noun);
        if (estimated) page_.line("~ short calls were counted exactly, and timed by a sample.", Style::Faint);
    }

    std::string mean_queue_of(const Worker& worker) const {
        double sum = 0;
        for (const auto& [id, means] : summary_.course.queued_by_worker) {
            if (id == worker.id) sum += ratio(std::accumulate(means.begin(), means.end(), 0.0), means.size());
        }
        return fmt::format("{:.1f}", sum);
    }

    void write_workers() {
        Table table{"lrrrrr", {"worker", "tasks", "total", "executing", "sleeping", "busy"}};
        const auto& queues = summary_.course.queued_by_worker;
        if (!queues.empty()) {
            table.alignment += 'r';
            table.header.emplace_back("mean queue");
        }
        for (std::size_t i = 0; i < summary_.processes.size(); ++i) {
            for (const WorkerReport& own : summary_.processes[i].by_worker) {
                const Ns executing_ns = own.time.by_cause[Cause::Executing];
                table.rows.push_back(
                    {summary_.processes.size() > 1 ? fmt::format("{}: {}", i, own.worker.name) : own.worker.name,
                     format_count(own.time.tasks), format_duration(own.total_ns), format_duration(executing_ns),
                     format_duration(own.time.sleeping_ns), format_percent(ratio(executing_ns, own.total_ns))});
                if (!queues.empty()) table.rows.back().push_back(i == summary_.main ? mean_queue_of(own.worker) : "-");
            }
        }
        const std::size_t count = table.rows.size();
        if (count == 0) return;
        const std::size_t listed = shown(count, 7);
        table.rows.resize(listed);
        write_with_tasks(std::move(table));
        write_more(count - listed, "worker");
    }

    void write_phases() {
        const std::vector<Phase>& phases = summary_.course.phases;
        if (phases.empty() || !summary_.selection.empty()) return;
        std::vector<const Phase*> listed;
        listed.reserve(phases.size());
        for (const Phase& phase : phases) listed.push_back(&phase);
        std::stable_sort(listed.begin(), listed.end(), [](const Phase* a, const Phase* b) {
            return a->interval.duration_ns() > b->interval.duration_ns();
        });
        listed.resize(shown(phases.size(), 3));
        std::sort(listed.begin(), listed.end());
        Table table{"lrrrl", {"--phase", "from", "length", "tasks", "starts with"}};
        for (const Phase* phase : listed) {
            table.rows.push_back(
                {std::to_string(phase - phases.data() + 1), format_duration(phase->interval.begin_ns),
                 format_duration(phase->interval.duration_ns()), format_count(phase->tasks),
                 main_.labels[phase->opener].name +
                     (phase->executions > 1 ? fmt::format(", the sum of {}", format_count(phase->executions)) : "")});
        }
        write_with_tasks(std::move(table));
        write_more(summary_.course.phase_count - listed.size(), "shorter phase");
    }

    void write_path(const ObservedPath& path) {
        std::string text = fmt::format(
            "The observed critical path: {} executing, {} submitting, {} serial, {} in the runtime, {} of dispatch "
            "latency, {} of transfers",
            format_duration(path.tasks_ns), format_duration(path.submission_ns), format_duration(path.serial_ns),
            format_duration(path.runtime_ns), format_duration(path.latency_ns), format_duration(path.transfer_ns));
        if (path.program_ns > 0) text += fmt::format(", {} in the ranks' own code", format_duration(path.program_ns));
        if (summary_.job) text += fmt::format(", {} of communication", format_duration(path.communication_ns));
        if (summary_.job) text += "; it changes rank " + count_of(path.rank_changes, "time");
        page_.paragraph("", text + ".");
    }

    void write_details() {
        if (!summary_.profile.counters.empty()) {
            Table table{"lrrrr", {"counter", "samples", "min", "max", "last"}};
            for (const auto& [name, samples, min, max, last] : summary_.profile.counters) {
                table.rows.push_back({name, format_count(samples), fmt::format("{:g}", min), fmt::format("{:g}", max),
                                      fmt::format("{:g}", last)});
            }
            page_.blank();
            page_.table(std::move(table));
        }
        if (!report_.work) return;
        Table shares{"l", {"worker (idle time pro rata)"}};
        for (const Cause cause : kCauses) shares.header.emplace_back(name_of(cause).substr(0, 7));
        shares.alignment.resize(shares.header.size(), 'r');
        for (const WorkerReport& own : report_.by_worker) {
            auto& row = shares.rows.emplace_back(std::vector{own.worker.name});
            for (const Cause cause : kCauses)
                row.push_back(format_percent(ratio(own.time.by_cause[cause], own.time.by_cause.sum())));
        }
        page_.blank();
        page_.table(std::move(shares));
        page_.blank();
        if (summary_.path) write_path(*summary_.path);
        page_.paragraph(
            "",
            fmt::format("Of the workers' runtime time, {} was inside the runtime and {} was idle while work was ready.",
                        format_duration(report_.runtime_calls_ns),
                        format_duration(report_.time[Cause::Runtime] - report_.runtime_calls_ns)));
        for (const AreaBound::Share& share :
             report_.area ? report_.area->ideal_split : std::vector<AreaBound::Share>()) {
            page_.line(fmt::format("Ideally, {} of {} runs on {}.", format_percent(share.fraction), share.kernel,
                                   share.worker_kind));
        }
    }

    Page& page_;
    const Summary& summary_;
    const Process& main_;
    const ProcessReport& report_;
    bool everything_;
    bool shortened_ = false;
};

}  // namespace

void write_text(Page& page, const Summary& summary, bool everything) { SummaryText(page, summary, everything).write(); }

}  // namespace taskscope
