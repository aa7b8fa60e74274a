#include <unistd.h>
#include <csignal>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "launch/record.hpp"

namespace taskscope::cli {
namespace {

struct Arguments {
    std::optional<std::string> output;
    bool quiet = false;
    std::vector<std::string> command;
};

// Whatever goes wrong in here, the exit status stays the program's.
void report(const launch::RecordedRun& run, bool quiet) {
    Page page(Terminal::of(STDERR_FILENO));
    try {
        if (!quiet) {
            const Trace trace = open_trace_quietly(run.directory.string(), {});
            write_text(page, summarise(trace, {}), false);
            page.line("Trace: " + shell_words({run.directory.string()}), Style::Faint);
        }
    } catch (const std::exception& error) {
        page.paragraph("taskscope: ", fmt::format("no summary: {}", error.what()), Style::Bad);
    }
    for (const std::string& failure : run.failures) page.paragraph("taskscope: ", failure, Style::Bad);
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    if (!page.text().empty()) static_cast<void>(std::fputs(("\n" + page.text()).c_str(), stderr));
}

int run(const Arguments& arguments) {
    if (arguments.command.empty()) throw UsageError("run needs a program: taskscope run -- ./app");
    if (arguments.output && arguments.output->empty()) throw UsageError("-o needs a name");
    const launch::RecordedRun recorded = launch::record(arguments.command, arguments.output.value_or(""));
    report(recorded, arguments.quiet);
    return recorded.status.shell_code();
}

}  // namespace

Command run_command() {
    return {"run", "Record a program, print its summary on stderr, and exit as it did", [](Options& options) {
                auto arguments = std::make_shared<Arguments>();
                options.optional("-o,--output", "TRACE", arguments->output,
                                 "The directory to create; by default PROGRAM-DATE-TIME.taskscope");
                options.flag("-q,--quiet", arguments->quiet, "Only record: print no summary");
                options.command(arguments->command,
                                "The program and its arguments come last:  taskscope run -- ./app 1000");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
