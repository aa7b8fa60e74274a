#include "cli/answer_cache.hpp"

namespace taskscope::cli {
namespace {

struct WhyArguments {
    std::optional<std::string> first;
    std::optional<std::string> second;
    SelectionOptions selection;
    bool json = false;
};

int run(const WhyArguments& arguments) {
    if (!arguments.first) throw UsageError("name a task, as in `taskscope why last`");
    const Selection selection = arguments.selection.parsed();
    const std::string path = trace_path(arguments.second ? arguments.first : std::nullopt);
    const AnswerCache cache(std::vector{path});
    if (const std::optional<int> status = cache.print_known()) return *status;
    Answer answer;
    const Trace trace = open_trace(path, selection, &answer.warnings);
    const Process& process = trace.processes[trace.main_index()];
    const TaskIndex index(process);
    const TaskId task = index.find(arguments.second.value_or(*arguments.first));
    const Available<StrandGraph> graph = build_strand_graph(process);
    const Available<Explanation> explanation =
        graph ? explain_start(process, *graph, Exclusions(process, *graph), index, task) : Unavailable{graph.because()};
    if (!explanation) throw InputError("an answer is unavailable, because {}", explanation.because());
    Explanation with_volume = *explanation;
    with_volume.volume = DataVolumes(process).of(task);
    answer.text = answer_text(arguments.json, process, index, with_volume,
                              slack_of_tasks(process, *graph, observed_weights(process))[task]);
    return cache.print_new(answer);
}

}  // namespace

Command why_command() {
    return {"why", "Why a task started when it did", [](Options& options) {
                auto arguments = std::make_shared<WhyArguments>();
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
