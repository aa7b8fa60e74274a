#include <filesystem>

#include "cli/many_traces.hpp"
#include "present/json/series_json.hpp"
#include "present/text/series_text.hpp"

namespace taskscope::cli {
namespace {

struct HistoryArguments {
    std::string directory;
    SelectionOptions selection;
    bool json = false;
};

int run(const HistoryArguments& arguments) {
    const Selection selection = arguments.selection.parsed();
    const std::vector<std::string> traces = traces_in(arguments.directory);
    if (traces.empty()) {
        throw InputError("{} {}; record each run with `taskscope run -o DIR/NAME`, and name DIR", arguments.directory,
                         std::filesystem::is_directory(arguments.directory) ? "holds no directory that is a trace"
                                                                            : "is no directory");
    }
    auto [runs, warnings] = read_runs(traces, selection);
    print(answer_text(arguments.json, history_of(std::move(runs), std::move(warnings))));
    return 0;
}

}  // namespace

Command history_command() {
    return {"history", "Wall time, causes and kernels across a directory of runs, and where each changed",
            [](Options& options) {
                auto arguments = std::make_shared<HistoryArguments>();
                options.required("DIR", arguments->directory, "A directory of traces");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
