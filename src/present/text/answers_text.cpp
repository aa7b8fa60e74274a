// predict, why, diff and gate.
#include <fmt/format.h>

#include "base/text.hpp"
#include "present/text/gate_documents.hpp"
#include "present/text/measured_text.hpp"
#include "present/text/reports.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kPlotWidth = 32;
constexpr std::size_t kMaxDiffRows = 12;
constexpr std::size_t kMaxNamedTasks = 6;

std::string signed_duration(Ns change_ns) { return (change_ns > 0 ? "+" : "") + format_duration(change_ns); }

std::string range_of(const Prediction& prediction) {
    return prediction.low_ns && prediction.high_ns
               ? fmt::format("{} to {}", format_duration(*prediction.low_ns), format_duration(*prediction.high_ns))
               : "-";
}

std::string submission_of(const Process& process, TaskId task) {
    const std::string& because = process.unobserved.submissions;
    return because.empty() ? "at " + format_duration(process.tasks.submit_ns[task]) : "unavailable, because " + because;
}

std::string describe(const DataVolume& volume) {
    std::vector<std::string> parts;
    for (const auto& [bytes, what] : {std::pair(volume.read_bytes, "read"), std::pair(volume.written_bytes, "written"),
                                      std::pair(volume.moved_bytes, "moved to its worker")}) {
        if (bytes) parts.push_back(fmt::format("{} {}", format_bytes(*bytes), what));
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

std::string describe(const IncomingMessage& message) {
    std::string text = fmt::format("{} from rank {}, tag {}", message.bytes ? format_bytes(*message.bytes) : "data",
                                   message.rank, message.tag);
    for (const auto& [name, number] :
         std::span(message.producers).first(std::min(message.producers.size(), kMaxNamedTasks)))
        text += fmt::format(", written by {} (its task {})", name, number);
    text += "; arrived at " + format_duration(message.arrived_ns);
    return message.transfer_ns ? fmt::format("{}, {} after it was sent", text, format_duration(*message.transfer_ns))
                               : text;
}

void write_messages(Page& page, std::span<const IncomingMessage> messages) {
    const std::size_t shown = std::min(messages.size(), kMaxNamedTasks);
    for (const IncomingMessage& message : messages.first(shown)) page.paragraph("Receives:   ", describe(message));
    if (shown < messages.size()) page.paragraph("Receives:   ", count_of(messages.size() - shown, "earlier message"));
}

void write_scaling(Page& page, const Forecast& forecast) {
    const auto speedup_of = [&](const Prediction& p) {
        return p.predicted_ns ? ratio(forecast.observed_ns, *p.predicted_ns) : 0;
    };
    double best = 0;
    for (const Prediction& prediction : forecast.predictions) best = std::max(best, speedup_of(prediction));
    Table table{"rrrrrl", {"workers", "predicted", "range", "bound", "speed-up", ""}};
    for (const Prediction& prediction : forecast.predictions) {
        const auto& predicted_ns = prediction.predicted_ns;
        table.rows.push_back({std::to_string(prediction.workers), predicted_ns ? format_duration(*predicted_ns) : "-",
                              range_of(prediction), format_duration(prediction.bound_ns),
                              predicted_ns ? fmt::format("{:.2f}x", speedup_of(prediction)) : "-",
                              bar(ratio(speedup_of(prediction), best), kPlotWidth)});
    }
    page.table(std::move(table));
}

void write_limits(Page& page, const Forecast& forecast) {
    std::vector<std::pair<std::string, std::vector<std::size_t>>> limits;
    for (const Prediction& prediction : forecast.predictions) {
        const std::string limit = forecast.limit_of(prediction);
        if (limit.empty()) continue;
        const auto same = std::ranges::find_if(limits, [&](const auto& known) { return known.first == limit; });
        (same != limits.end() ? *same : limits.emplace_back(limit, std::vector<std::size_t>()))
            .second.push_back(prediction.workers);
    }
    for (const auto& [limit, counts] : limits) {
        const std::string where = limits.size() > 1 ? fmt::format(" on {}", fmt::join(counts, ", ")) : "";
        page.paragraph("", fmt::format("The main unknown{} is {}.", where, limit));
    }
}

}  // namespace

void write_text(Page& page, const Forecast& forecast) {
    const auto on = [&](std::size_t workers) {
        return forecast.ranks == 0
                   ? count_of(workers, "worker")
                   : fmt::format("{} of {}", count_of(forecast.ranks, "rank"), count_of(workers, "worker"));
    };
    page.line(fmt::format("Observed: {} on {}", format_duration(forecast.observed_ns), on(forecast.observed_workers)));
    if (forecast.balance) page.line("With the same work on every rank:");
    if (forecast.instant_network) page.line("With a network that takes no time:");
    for (const auto& [kernel, factor] : forecast.speedups)
        page.line(fmt::format("With {} {:g} times as fast:", kernel, factor));
    if (const std::optional<ScalingFit>& fit = forecast.fit) {
        page.line(fmt::format("With the slowdowns of {} of {} input, on {} workers:", count_of(fit->runs, "run"),
                              fit->same_input ? "this" : "another", fmt::join(fit->workers, ", ")));
    } else if (std::ranges::any_of(forecast.predictions,
                                   [&](const Prediction& p) { return p.workers != forecast.observed_workers; })) {
        page.line("If all work keeps its speed:");
    }
    page.blank();
    if (forecast.predictions.size() > 1) {
        write_scaling(page, forecast);
    } else if (!forecast.predictions.empty()) {
        const Prediction& prediction = forecast.predictions.front();
        if (const auto& predicted_ns = prediction.predicted_ns) {
            page.line(fmt::format("Predicted on {}: {} ({:.2f} times as fast)", on(prediction.workers),
                                  format_duration(*predicted_ns), ratio(forecast.observed_ns, *predicted_ns)),
                      Style::Bold);
            page.line(fmt::format("Likely range: {}", range_of(prediction)));
        }
        page.line(fmt::format("No schedule can beat {} on {}, at these speeds", format_duration(prediction.bound_ns),
                              on(prediction.workers)));
    }
    page.blank();
    write_limits(page, forecast);
    if (!forecast.unavailable.empty())
        page.paragraph("", "A prediction is unavailable, because " + forecast.unavailable + ".", Style::Warning);
    if (forecast.replay_error)
        page.line(fmt::format("Replay error: {:.1f}%", 100 * *forecast.replay_error), Style::Faint);
    for (const std::string& note : forecast.notes) page.paragraph("note: ", note, Style::Faint);
}

void write_text(Page& page, const Process& process, const TaskIndex& index, const Explanation& explanation,
                Ns slack_ns) {
    const TaskId task = explanation.task;
    const Label& label = process.kernel_of(task);
    page.paragraph(
        "",
        fmt::format("{} (task {}) started at {} on {} and ran for {}.", index.name_of(task), index.number_of(task),
                    format_duration(process.begin_ns(task)), explanation.worker, format_duration(process.own_ns(task))),
        Style::Bold);
    write_task_detail(page, process, task);
    page.paragraph("", explanation.verdict);
    page.blank();
    Table table{"lrrl", {"waited for", "from", "length", ""}};
    for (const Delay& delay : explanation.delays) {
        table.rows.push_back({std::string(name_of(delay.kind)), format_duration(delay.interval.begin_ns),
                              format_duration(delay.interval.duration_ns()), delay.text});
    }
    if (!table.rows.empty()) page.table(std::move(table));
    page.blank();
    std::vector<TaskId> latest = explanation.predecessors;
    std::sort(latest.begin(), latest.end(), [&](TaskId a, TaskId b) { return process.end_ns(a) > process.end_ns(b); });
    std::vector<std::string> names;
    for (const TaskId predecessor : std::span(latest).first(std::min(latest.size(), kMaxNamedTasks))) {
        names.push_back(fmt::format("{} (task {}, ended at {})", index.name_of(predecessor),
                                    index.number_of(predecessor), format_duration(process.end_ns(predecessor))));
    }
    if (names.size() < latest.size()) names.emplace_back("and more");
    if (names.empty()) names.emplace_back(explanation.messages.empty() ? "no task" : "no task of its own rank");
    page.paragraph("Depends on: ", fmt::format("{}", fmt::join(names, ", ")));
    write_messages(page, explanation.messages);
    const TaskId parent = process.tasks.parent[task];
    if (const StrandId creator = process.tasks.creator[task];
        parent && index.number_of(parent) != 0 && (!creator || process.strands.task[creator] != parent))
        page.paragraph("Part of:    ", fmt::format("{} (task {})", index.name_of(parent), index.number_of(parent)));
    page.paragraph("Submitted:  ",
                   submission_of(process, task) + (label.site.empty() ? "" : " from " + label.site.str()));
    if (explanation.ready_ns != kUnobserved)
        page.paragraph("Ready:      ", "at " + format_duration(explanation.ready_ns));
    if (const std::string volume = describe(explanation.volume); !volume.empty())
        page.paragraph("Data:       ", volume);
    page.paragraph("Slack:      ", slack_ns == 0
                                       ? "none: it lies on the critical path"
                                       : format_duration(slack_ns) + " before it would lengthen the critical path");
}

void write_text(Page& page, const Diff& diff) {
    for (const auto& [name, a, b] : diff.changed_settings)
        page.paragraph("Changed: ", fmt::format("{}, from {} to {}", name, a.value_or("unset"), b.value_or("unset")),
                       Style::Bold);
    for (const auto& [name, summary] : {std::pair("A  ", &diff.a), std::pair("B  ", &diff.b)}) {
        page.paragraph(name,
                       fmt::format("{}: {} on {}, {}", summary->trace.path, format_duration(summary->trace.wall_ns()),
                                   count_of(summary->workers, "worker"), count_of(summary->profile.tasks, "task")));
    }
    const Ns change_ns = diff.b.trace.wall_ns() - diff.a.trace.wall_ns();
    page.line(fmt::format("B is {} {} ({})", format_duration(std::abs(change_ns)), change_ns > 0 ? "slower" : "faster",
                          format_change(ratio(change_ns, diff.a.trace.wall_ns()))),
              Style::Bold);
    std::vector<DiffRow> causes = diff.causes;
    std::stable_sort(causes.begin(), causes.end(), [](const DiffRow& x, const DiffRow& y) {
        return std::abs(x.change_ns()) > std::abs(y.change_ns());
    });
    Table by_cause{"lrrrl", {"wall time by cause", "A", "B", "change", ""}};
    for (const DiffRow& row : causes) {
        if (row.a_ns == 0 && row.b_ns == 0) continue;
        by_cause.rows.push_back({row.name, row.a_known ? format_duration(row.a_ns) : "-",
                                 row.b_known ? format_duration(row.b_ns) : "-",
                                 row.a_known && row.b_known ? signed_duration(row.change_ns()) : "-",
                                 bar(std::abs(ratio(row.change_ns(), causes.front().change_ns())), 20)});
    }
    page.blank();
    page.table(std::move(by_cause));
    Table by_kernel{"lrrrrr", {"executing, by kernel", "calls A", "calls B", "mean A", "mean B", "change"}};
    for (const DiffRow& row : std::span(diff.kernels).first(std::min(diff.kernels.size(), kMaxDiffRows))) {
        by_kernel.rows.push_back({row.name, format_count(row.a_calls), format_count(row.b_calls),
                                  row.a_calls > 0 ? format_duration(row.a_mean_ns) : "-",
                                  row.b_calls > 0 ? format_duration(row.b_mean_ns) : "-",
                                  signed_duration(row.change_ns())});
    }
    page.blank();
    if (!by_kernel.rows.empty()) page.table(std::move(by_kernel));
    if (diff.kernels.size() > kMaxDiffRows)
        page.line(fmt::format("and {} more; --json lists all", diff.kernels.size() - kMaxDiffRows), Style::Faint);
    page.blank();
    const auto differences =
        std::span(diff.graph_differences).first(std::min(diff.graph_differences.size(), kMaxDiffRows));
    const bool whole_graphs = diff.a.edges && diff.b.edges;
    const char* same = whole_graphs ? "The task graphs have the same counts and depth."
                                    : "The counts of tasks are the same; edges cannot be compared.";
    page.paragraph(
        "", differences.empty() ? same : fmt::format("The task graphs differ in {}.", fmt::join(differences, "; ")));
    page.paragraph("", "Two single runs cannot tell a change from noise; `taskscope gate` can.", Style::Faint);
    for (const std::string& warning : diff.warnings) page.paragraph("warning: ", warning, Style::Warning);
}

void write_text(Page& page, const GateResult& result) {
    const Style style = result.verdict == Verdict::Pass ? Style::Good : Style::Bad;
    page.paragraph("", verdict_line(result), result.verdict == Verdict::Inconclusive ? Style::Warning : style);
    for (const KernelRegression& kernel : result.slower_kernels)
        page.paragraph("  ", fmt::format("{} is slower: {}", kernel.name, format_change(kernel.change)));
    if (!result.unmatched_kernels.empty())
        page.paragraph("warning: ", describe_unmatched(result.unmatched_kernels), Style::Warning);
    if (result.verdict != Verdict::Inconclusive) return;
    page.paragraph(
        "", result.runs_needed
                ? fmt::format("At this noise, about {} runs of each would decide it; so might a wider --tolerance.",
                              *result.runs_needed)
                : "The change is too close to the tolerance for more runs to decide it.");
}

}  // namespace taskscope
