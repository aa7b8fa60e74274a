#include <unistd.h>
#include <csignal>

#include "base/text.hpp"
#include "cli/answer_cache.hpp"
#include "cli/recording_options.hpp"
#include "cli/summarising.hpp"
#include "record/launch/record.hpp"

namespace taskscope::cli {
namespace {

struct RunArguments {
    std::optional<std::string> output;
    std::optional<std::string> spool;
    RecordingOptions recording;
    bool quiet = false;
    std::vector<std::string> command;
};

// Whatever goes wrong in here, the exit status stays the program's.
void report(const launch::RecordedRun& run, bool quiet) {
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    const Terminal terminal = Terminal::of(STDERR_FILENO);
    Page page(terminal);
    try {
        if (!quiet && run.last_of_job) {
            const AnswerCache cache({run.directory.string()}, {"summary"}, terminal);
            with_summary(run.directory.string(), {}, {.text_only = true}, Method::BySize,
                         [&](const Summary& summary) { write_text(page, summary, false); });
            cache.keep({page.text()});
            page.line("Trace: " + shell_words({run.directory.string()}), Style::Faint);
        }
    } catch (const std::exception& error) {
        page.paragraph("taskscope: ", fmt::format("no summary: {}", error.what()), Style::Bad);
    }
    for (const std::string& failure : run.failures) page.paragraph("taskscope: ", failure, Style::Bad);
    if (!page.text().empty()) static_cast<void>(std::fputs(("\n" + page.text()).c_str(), stderr));
}

int run(const RunArguments& arguments) {
    if (arguments.command.empty()) throw UsageError("run needs a program: taskscope run -- ./app");
    if (arguments.output && arguments.output->empty()) throw UsageError("-o needs a name");
    if (arguments.spool && arguments.spool->empty()) throw UsageError("--spool needs a directory");
    const launch::RecordOptions options{.joins_job = true,
                                        .lets_go_of_streams = true,
                                        .spool = arguments.spool.value_or(""),
                                        .settings = arguments.recording.parsed()};
    const launch::RecordedRun recorded = launch::record(arguments.command, arguments.output.value_or(""), -1, options);
    report(recorded, arguments.quiet);
    return recorded.status.imitate();
}

}  // namespace

Command run_command() {
    return {"run", "Record a program, print its summary on stderr, and exit as it did", [](Options& options) {
                auto arguments = std::make_shared<RunArguments>();
                options.optional(
                    "-o,--output", "TRACE", arguments->output,
                    "The directory to create; by default PROGRAM-DATE-TIME.taskscope, or job-ID.taskscope");
                options.optional("--spool", "DIR", arguments->spool,
                                 "Record in DIR, on each node's own disk, and move the files to the trace at the end");
                options.flag("-q,--quiet", arguments->quiet, "Only record: print no summary");
                arguments->recording.declare(options);
                options.command(arguments->command,
                                "The program and its arguments come last:  taskscope run -- ./app 1000");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
