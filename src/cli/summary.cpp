#include "cli/common.hpp"

namespace taskscope::cli {
namespace {

struct Arguments {
    std::optional<std::string> trace;
    SelectionOptions selection;
    std::optional<std::string> bins;
    bool json = false;
    bool all = false;
    bool thorough = false;
};

int run(const Arguments& arguments) {
    SummaryOptions options{.thorough = arguments.thorough};
    if (arguments.bins) options.bins = parse_count("--bins", *arguments.bins, 1, 10'000);
    const Selection selection = arguments.selection.parsed();
    const Trace trace = open_trace_quietly(arguments.trace, selection);
    const Summary summary = summarise(trace, options, selection.description());
    if (arguments.json) {
        print(json_object([&](JsonWriter& json) { write_fields(json, summary); }));
    } else {
        Page page(Terminal::of(1));
        write_text(page, summary, arguments.all);
        print(page.text());
    }
    return 0;
}

}  // namespace

Command summary_command() {
    return {"summary", "Where the time went, and what to change", [](Options& options) {
                auto arguments = std::make_shared<Arguments>();
                declare_trace(options, arguments->trace);
                options.flag("--json", arguments->json, "Print JSON");
                options.flag("--all", arguments->all, "List every kernel, worker, phase and counter");
                options.flag("--thorough", arguments->thorough,
                             "Simulate every finding under every policy, however large the trace");
                options.optional("--bins", "N", arguments->bins, "How many steps the figures over time have (60)");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
