#include "cli/answer_cache.hpp"
#include "cli/module_options.hpp"
#include "cli/summarising.hpp"
#include "present/json/measured_json.hpp"
#include "present/text/measured_text.hpp"
#include "record/launch/job.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {
namespace {

struct SummaryArguments {
    std::optional<std::string> trace;
    SelectionOptions selection;
    std::optional<std::string> bins;
    std::optional<std::string> by;
    ModuleOptions modules;
    bool json = false;
    bool all = false;
    bool thorough = false;
    bool rank_by_rank = false;
    bool statistics_only = false;
};

std::string as_text(const Summary& summary, const std::vector<modules::Report>& reports,
                    const SummaryArguments& arguments) {
    const auto grouping = arguments.by ? std::optional(group_tasks(summary.trace, *arguments.by)) : std::nullopt;
    if (arguments.json) {
        return json_object([&](JsonWriter& json) {
            write_fields(json, summary);
            if (grouping) write_fields(json, *grouping);
            if (arguments.modules.any()) modules::write_fields(json, reports);
        });
    }
    Page page(Terminal::of(1));
    write_text(page, summary, arguments.all);
    if (grouping) write_text(page, *grouping, arguments.all);
    modules::write_text(page, reports);
    return page.text();
}

std::string from_totals(const SummaryArguments& arguments, const Selection& selection, const AnalysisOptions& options) {
    if (selection.limits_time() || arguments.by || arguments.modules.any())
        throw UsageError("--statistics-only keeps no task and no time, so it takes no window, --by or module");
    Trace trace = native::read_totals(trace_path(arguments.trace), selection.processes);
    apply_selection(trace, selection);
    return as_text(summarise(OpenTrace(std::move(trace), options, selection.description())), {}, arguments);
}

int run(const SummaryArguments& arguments) {
    AnalysisOptions options{.thorough = arguments.thorough, .text_only = !arguments.json};
    if (arguments.bins) options.bins = parse_count("--bins", *arguments.bins, 1, 10'000);
    const bool whole = arguments.by || arguments.modules.any();
    if (whole && arguments.rank_by_rank)
        throw UsageError("--by and modules need the whole trace, and --rank-by-rank never holds it");
    Method method = arguments.rank_by_rank ? Method::RankByRank : Method::WithLauncher;
    if (whole) method = Method::Whole;
    const Selection selection = arguments.selection.parsed();
    // A module may answer differently each time, and the processes of a launcher must all take the same path.
    const AnswerCache cache = arguments.modules.any() || launch::launcher_job()
                                  ? AnswerCache()
                                  : AnswerCache(std::vector{trace_path(arguments.trace)});
    if (cache.print_known()) return 0;
    if (arguments.statistics_only) return cache.print_new({from_totals(arguments, selection, options)});
    std::vector<modules::Report> reports;
    with_summary(
        arguments.trace, selection, options, method,
        [&](const Summary& summary) { cache.print_new({as_text(summary, reports, arguments)}); },
        [&](Trace& trace) { reports = arguments.modules.run(trace); });
    return 0;
}

}  // namespace

Command summary_command() {
    return {"summary", "Where the time went, and what to change", [](Options& options) {
                auto arguments = std::make_shared<SummaryArguments>();
                declare_trace(options, arguments->trace);
                options.flag("--json", arguments->json, "Print JSON");
                options.flag("--all", arguments->all, "List every kernel, worker, phase and counter");
                options.flag("--thorough", arguments->thorough,
                             "Simulate every finding under every policy, however large the trace");
                options.flag("--rank-by-rank", arguments->rank_by_rank,
                             "Hold one rank in memory at a time, however small the trace, and use no other process");
                options.optional(
                    "--by", "FIELD", arguments->by,
                    "Split each kernel by a field of its tasks, or by size, iteration, sequence or priority");
                options.flag("--statistics-only", arguments->statistics_only,
                             "Only totals per kernel and worker, in little memory whatever the trace's size");
                options.optional("--bins", "N", arguments->bins, "How many steps the figures over time have (60)");
                arguments->modules.declare(options);
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
