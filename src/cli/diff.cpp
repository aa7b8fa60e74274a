#include "cli/answer_cache.hpp"

namespace taskscope::cli {
namespace {

struct DiffArguments {
    std::string a;
    std::string b;
    SelectionOptions selection;
    bool json = false;
    bool same_graph = false;
};

int run(const DiffArguments& arguments) {
    const Selection selection = arguments.selection.parsed();
    const AnswerCache cache(std::vector{arguments.a, arguments.b});
    if (const std::optional<int> status = cache.print_known()) return *status;
    std::string warnings;
    const OpenTrace a(open_trace(arguments.a, selection, &warnings));
    const OpenTrace b(open_trace(arguments.b, selection, &warnings));
    for (const Trace* trace : {&a.trace, &b.trace}) {
        if (arguments.same_graph && !trace->complete())
            throw InputError("--same-graph is unavailable, because {} is incomplete", trace->path);
    }
    const Summary of_a = summarise(a, Depth::Figures);
    const Summary of_b = summarise(b, Depth::Figures);
    const Diff diff = diff_of(of_a, of_b);
    const int status = arguments.same_graph && !diff.graph_differences.empty() ? kExitRegression : 0;
    return cache.print_new({answer_text(arguments.json, diff), warnings, status});
}

}  // namespace

Command diff_command() {
    return {"diff", "Split the change in wall time between two traces by cause and by kernel", [](Options& options) {
                auto arguments = std::make_shared<DiffArguments>();
                options.required("A", arguments->a, "The trace from before");
                options.required("B", arguments->b, "The trace from after");
                options.flag("--json", arguments->json, "Print JSON");
                options.flag("--same-graph", arguments->same_graph,
                             "Exit with 3 unless task counts, edge count and depth are equal");
                arguments->selection.declare(options);
                options.footer("To decide in CI whether B is slower, use `taskscope gate`.");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
