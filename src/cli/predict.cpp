#include <fmt/format.h>

#include "cli/answer_cache.hpp"

namespace taskscope::cli {
namespace {

struct Arguments {
    std::optional<std::string> trace;
    std::vector<std::string> workers;
    std::vector<std::string> speedups;
    SelectionOptions selection;
    bool json = false;
};

int run(const Arguments& arguments) {
    ForecastRequest request;
    if (!arguments.workers.empty())
        request.workers = parse_worker_counts(fmt::format("{}", fmt::join(arguments.workers, ",")));
    for (const std::string& speedup : arguments.speedups) request.speedups.push_back(parse_speedup(speedup));
    // With nothing asked, a person wants the scaling curve; a script gets the run as it was.
    if (request.workers.empty() && request.speedups.empty() && !arguments.json)
        request.workers = {1, 2, 4, 8, 16, 32, 64};
    const Selection selection = arguments.selection.parsed();
    const std::string path = trace_path(arguments.trace);
    const AnswerCache cache(std::vector{path});
    if (const std::optional<int> status = cache.print_known()) return *status;
    std::string warnings;
    const Trace trace = open_trace(path, selection, &warnings);
    const Process& process = trace.main_process();
    Forecast answer = forecast(process, build_strand_graph(process), request);
    if (trace.processes.size() > 1) {
        answer.notes.push_back(fmt::format("these times are those of process {} alone; choose another with --process",
                                           &process - trace.processes.data()));
    }
    return cache.print_new({answer_text(arguments.json, answer), warnings});
}

}  // namespace

Command predict_command() {
    return {"predict", "The time on other worker counts, or with faster kernels", [](Options& options) {
                auto arguments = std::make_shared<Arguments>();
                declare_trace(options, arguments->trace);
                options.repeated("--workers", "N,N...", arguments->workers, "Worker counts, as in 8 or 1,2,4 or 1-16");
                options.repeated("--speedup", "KERNEL=K", arguments->speedups,
                                 "Make this kernel K times as fast; may be repeated");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
