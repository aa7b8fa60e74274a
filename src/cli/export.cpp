#include "cli/common.hpp"
#include "export/svg/figure.hpp"

namespace taskscope::cli {
namespace {

struct Arguments {
    std::optional<std::string> trace;
    SelectionOptions selection;
    std::optional<std::string> format;
    std::optional<std::string> output;
    std::optional<std::string> colour;
    bool safe_colours = false;
};

int run(const Arguments& arguments) {
    if (arguments.format != "svg") throw UsageError("export needs --format svg, the only format that it writes");
    const std::string colour = arguments.colour.value_or("kernel");
    const auto* const mode = std::find_if(kModes.begin(), kModes.end(), [&](Mode m) { return name_of(m) == colour; });
    if (mode == kModes.end())
        throw UsageError("--colour takes kernel, sequence, iteration, slack or outliers, not '{}'", colour);
    const Selection selection = arguments.selection.parsed();
    const TraceView view(open_trace(arguments.trace, selection), selection.description());
    if (view.legend.of(*mode).empty())
        throw InputError("colouring by {} is unavailable, because {} does not tell it", colour, view.trace.path);
    write_output(arguments.output.value_or("-"), timeline_svg(view, {*mode, arguments.safe_colours}));
    return 0;
}

}  // namespace

Command export_command() {
    return {"export", "Write a trace in another format", [](Options& options) {
                auto arguments = std::make_shared<Arguments>();
                declare_trace(options, arguments->trace);
                options.optional("--format", "svg", arguments->format, "svg: the timeline as a figure");
                options.optional("-o,--output", "FILE", arguments->output,
                                 "Where to write it; by default standard output");
                options.optional("--colour", "BY", arguments->colour,
                                 "kernel (the default), sequence, iteration, slack or outliers");
                options.flag("--safe-colours", arguments->safe_colours,
                             "Colour-blind-safe colours for all kernels, instead of PLASMA's");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
