#include "base/number.hpp"
#include "cli/answer_cache.hpp"
#include "present/json/loops_json.hpp"
#include "present/text/loops_text.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {
namespace {

struct WhyArguments {
    std::optional<std::string> first;
    std::optional<std::string> second;
    SelectionOptions selection;
    bool json = false;
};

// A selection leaves the senders out, so they are read apart. If they do not fit in memory, the answer does without.
void read_senders(const std::string& path, const Process& receiver, std::vector<IncomingMessage>& messages) {
    const std::vector<Process> listed = native::list_trace(path).trace.processes;
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < listed.size(); ++i) {
        const auto sent = [&](const IncomingMessage& message) { return listed[i].rank == message.rank; };
        if (listed[i].file == receiver.file || std::any_of(messages.begin(), messages.end(), sent)) chosen.push_back(i);
    }
    try {
        add_senders(native::read_trace(path, chosen), receiver, messages);
    } catch (const InputError& failure) {
        fmt::print(stderr, "taskscope: warning: the senders of its messages are not named: {}\n", failure.what());
    }
}

bool may_name_a_task(const Process& process, const std::string& reference) {
    const std::vector<LabelId> kernels = kernel_labels(process, false);
    const std::string kernel = reference.substr(0, reference.rfind('#'));
    return reference == "last" || parse_number<std::size_t>(reference) ||
           std::any_of(kernels.begin(), kernels.end(),
                       [&](LabelId label) { return process.labels[label].name.find(kernel) != std::string::npos; });
}

// Nothing if the reference is better taken for a task's.
std::optional<LoopExplanation> loop_named(const Process& process, const Available<StrandGraph>& graph,
                                          const TaskIndex& index, const std::string& reference) {
    if (may_name_a_task(process, reference)) return std::nullopt;
    LoopNames names;
    names.add(process, graph ? &*graph : nullptr);
    if (names.regions.empty() || (index.size() > 0 && !names.any_contains(reference))) return std::nullopt;
    const std::string name = names.whole_name(reference);
    const Available<LoopExplanation> explanation =
        graph ? explain_loop(process, *graph, name) : Unavailable{graph.because()};
    if (!explanation) throw InputError("an answer is unavailable, because {}", explanation.because());
    return *explanation;
}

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
    const std::string reference = arguments.second.value_or(*arguments.first);
    const Available<StrandGraph> graph = build_strand_graph(process);
    if (const std::optional<LoopExplanation> loop = loop_named(process, graph, index, reference)) {
        answer.text = answer_text(arguments.json, *loop);
        return cache.print_new(answer);
    }
    const TaskId task = index.find(reference);
    const Available<Explanation> explanation =
        graph ? explain_start(process, *graph, Exclusions(process, *graph), index, task) : Unavailable{graph.because()};
    if (!explanation) throw InputError("an answer is unavailable, because {}", explanation.because());
    Explanation whole = *explanation;
    whole.volume = DataVolumes(process).of(task);
    if (selection.processes.empty() && !selection.limits_time()) {
        add_senders(trace, process, whole.messages);
    } else if (!whole.messages.empty() && trace.source.format.empty()) {
        read_senders(path, process, whole.messages);
    }
    answer.text = answer_text(arguments.json, process, index, whole,
                              slack_of_tasks(process, *graph, observed_weights(process))[task]);
    return cache.print_new(answer);
}

}  // namespace

Command why_command() {
    return {"why", "Why a task started when it did, or where a loop's time went", [](Options& options) {
                auto arguments = std::make_shared<WhyArguments>();
                options.optional("TRACE", "", arguments->first,
                                 "A trace; left out, the newest in the current directory");
                options.optional("TASK", "", arguments->second,
                                 "A number in order of submission, KERNEL#N, KERNEL (its longest call), `last`, or a "
                                 "loop or parallel region");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
