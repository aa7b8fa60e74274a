#include "present/export/html/report.hpp"

#include "base/text.hpp"
#include "cli/privacy_option.hpp"
#include "cli/view_options.hpp"

namespace taskscope::cli {
namespace {

struct ReportArguments {
    ViewOptions traces;
    PrivacyOption privacy;
    std::optional<std::string> output;
    std::optional<std::string> max_tasks;
    bool source = false;
};

int run(const ReportArguments& arguments) {
    const std::size_t limit =
        arguments.max_tasks ? parse_count("--max-tasks", *arguments.max_tasks, 1, 200'000) : kDefaultReportTasks;
    const std::string output = arguments.output.value_or("run.html");
    ViewOptions traces = arguments.traces;
    const views::SourceFiles files(traces.source_roots);
    const views::RunSeries series = traces.pin_trace();
    if (arguments.privacy.anonymous() && !series.kind().empty())
        throw UsageError("--anonymous takes one trace or two, since a {} is told by its runs' names", series.kind());
    std::string disclosed;
    const Report report =
        make_report(traces.open([&](Trace& trace) { disclosed = std::max(disclosed, arguments.privacy.apply(trace)); }),
                    {series, arguments.source ? &files : nullptr}, limit);
    write_output(output, report.html);
    Page page(Terminal::of(2));
    page.line(fmt::format("Wrote {} ({})", output, format_bytes(report.html.size())));
    if (!disclosed.empty()) page.line(disclosed, Style::Faint);
    if (arguments.source) {
        page.paragraph("", report.source_files.empty()
                               ? "None of its source files was found; name their directory with --source-root."
                               : fmt::format("It quotes {}.", fmt::join(report.source_files, ", ")));
    }
    for (const std::string& left_out : report.left_out) page.paragraph("", left_out, Style::Warning);
    fmt::print(stderr, "{}", page.text());
    return 0;
}

}  // namespace

Command report_command() {
    return {"report", "Write the viewer and its data as one HTML file", [](Options& options) {
                auto arguments = std::make_shared<ReportArguments>();
                arguments->traces.declare(options);
                options.optional("-o,--output", "FILE", arguments->output,
                                 "Where to write it (run.html); - for standard output");
                options.optional(
                    "--max-tasks", "N", arguments->max_tasks,
                    "Past this many tasks (20000), keep only the overview, the critical path and outliers");
                options.flag("--source", arguments->source,
                             "Include the source lines of kernels, loops, locks and functions");
                arguments->privacy.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
