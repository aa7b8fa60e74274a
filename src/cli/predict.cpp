#include <fmt/format.h>

#include "cli/answer_cache.hpp"

namespace taskscope::cli {
namespace {

struct PredictArguments {
    std::optional<std::string> trace;
    std::vector<std::string> workers;
    std::vector<std::string> speedups;
    SelectionOptions selection;
    std::optional<std::string> network;
    bool balance = false;
    bool json = false;
};

int run(const PredictArguments& arguments) {
    ForecastRequest request;
    if (!arguments.workers.empty())
        request.workers = parse_worker_counts(fmt::format("{}", fmt::join(arguments.workers, ",")));
    for (const std::string& speedup : arguments.speedups) request.speedups.push_back(parse_speedup(speedup));
    if (arguments.network.value_or("instant") != "instant")
        throw UsageError("--network takes only 'instant', not '{}'", arguments.network.value_or(""));
    request.balance = arguments.balance;
    request.instant_network = arguments.network.has_value();
    const Selection selection = arguments.selection.parsed();
    const std::string path = trace_path(arguments.trace);
    const AnswerCache cache(std::vector{path});
    if (const std::optional<int> status = cache.print_known()) return *status;
    std::string warnings;
    const OpenTrace open(open_trace(path, selection, &warnings));
    // With nothing asked, a person wants the scaling curve; a script gets the run as it was.
    const bool asks_nothing =
        request.workers.empty() && request.speedups.empty() && !request.balance && !request.instant_network;
    if (asks_nothing && !arguments.json && has_task_runtime(open.trace)) request.workers = {1, 2, 4, 8, 16, 32, 64};
    const Forecast answer = forecast(open, request);
    return cache.print_new({answer_text(arguments.json, answer), warnings});
}

}  // namespace

Command predict_command() {
    return {"predict", "The time on other worker counts, or with faster kernels", [](Options& options) {
                auto arguments = std::make_shared<PredictArguments>();
                declare_trace(options, arguments->trace);
                options.repeated("--workers", "N,N...", arguments->workers,
                                 "Worker counts, for each rank: 8 or 1,2,4 or 1-16");
                options.repeated("--speedup", "KERNEL=K", arguments->speedups,
                                 "Make this kernel, region or function K times as fast; may be repeated");
                options.flag("--balance", arguments->balance, "Give every rank of a job the same work");
                options.optional("--network", "instant", arguments->network, "Let the messages of a job take no time");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
