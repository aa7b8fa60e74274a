#include "cli/view_options.hpp"
#include "present/server/server.hpp"
#include "record/launch/installation.hpp"
#include "record/launch/trace_file.hpp"

namespace taskscope::cli {
namespace {

struct ViewArguments {
    ViewOptions traces;
    std::optional<std::string> port;
};

int run(const ViewArguments& arguments) {
    const auto port = static_cast<int>(parse_count("--port", arguments.port.value_or("0"), 0, 65535));
    ViewOptions traces = arguments.traces;
    const views::SourceFiles files(traces.source_roots);
    const views::RunSeries series = traces.pin_trace();
    server::Shelf shelf(traces.outline(), [&](const server::Shelf::Window& window) { return traces.open({}, window); });
    server::serve(shelf, {series, &files}, port, launch::library_directory(), [](int bound, const std::string& url) {
        print(fmt::format(
            "Open {0}\nFrom another machine, first:  ssh -N -L {1}:127.0.0.1:{1} {2}\nCtrl-C stops the viewer.\n", url,
            bound, launch::host_name()));
    });
    return 0;
}

}  // namespace

Command view_command() {
    return {"view", "Show the answer and the timeline in a browser", [](Options& options) {
                auto arguments = std::make_shared<ViewArguments>();
                arguments->traces.declare(options);
                options.optional("--port", "N", arguments->port,
                                 "Listen on this loopback port, instead of any free one");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
