#include "cli/common.hpp"

namespace taskscope::cli {
namespace {

struct Arguments {
    std::optional<std::string> first;
    std::optional<std::string> second;
    SelectionOptions selection;
    bool json = false;
};

int run(const Arguments& arguments) {
    if (!arguments.first) throw UsageError("name a task, as in `taskscope why last`");
    const Trace trace = open_trace(arguments.second ? arguments.first : std::nullopt, arguments.selection.parsed());
    const Process& process = trace.main_process();
    const TaskIndex index(process);
    const TaskId task = index.find(arguments.second.value_or(*arguments.first));
    const Available<StrandGraph> graph = build_strand_graph(process);
    const Available<Explanation> explanation =
        graph ? explain_start(process, *graph, Turns(process, *graph), index, task) : Unavailable{graph.because()};
    if (!explanation) throw InputError("an answer is unavailable, because {}", explanation.because());
    print_answer(arguments.json, process, index, *explanation,
                 slack_of_tasks(process, *graph, observed_weights(process))[task]);
    return 0;
}

}  // namespace

Command why_command() {
    return {"why", "Why a task started when it did", [](Options& options) {
                auto arguments = std::make_shared<Arguments>();
                options.optional("TRACE", "", arguments->first,
                                 "A trace; left out, the newest in the current directory");
                options.optional("TASK", "", arguments->second,
                                 "A number in order of submission, KERNEL#N, KERNEL (its longest call) or `last`");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
