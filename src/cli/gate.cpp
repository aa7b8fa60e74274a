#include <fcntl.h>
#include <fmt/format.h>
#include <charconv>
#include <random>

#include "base/masking.hpp"
#include "cli/common.hpp"
#include "present/text/gate_documents.hpp"
#include "record/launch/record.hpp"
#include "record/launch/scratch_directory.hpp"

namespace taskscope::cli {
namespace {

struct GateArguments {
    std::optional<std::string> a;
    std::optional<std::string> b;
    std::vector<std::string> a_traces;
    std::vector<std::string> b_traces;
    std::optional<std::string> pairs;
    std::optional<std::string> tolerance;
    std::optional<std::string> markdown;
    std::optional<std::string> junit;
    SelectionOptions selection;
    bool kernels = false;
    bool force = false;
    bool json = false;
};

double parse_tolerance(const std::string& text) {
    double percent = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
    if ((*end != '\0' && std::string_view(end) != "%") || !(percent >= 0 && percent <= 1000)) {
        throw UsageError("--tolerance takes a percentage, as in 2 or 2.5%, not '{}'", text);
    }
    return percent / 100;
}

// Measures traces, and refuses any that cannot be compared with the first.
class Sampler {
public:
    explicit Sampler(const GateArguments& arguments)
        : selection_(arguments.selection.parsed()), force_(arguments.force) {}

    RunMeasure of_trace(const std::string& path, const std::string& name) {
        Trace trace = open_trace(path, selection_);
        trace.path = name;
        const std::vector<std::string> objections = objections_to_comparing(first_ ? *first_ : trace, trace);
        if (!objections.empty() && !force_)
            throw InputError("{}; --force compares them all the same", objections.front());
        RunMeasure measure = measure_run(trace);
        if (!first_) first_ = std::move(trace);
        return measure;
    }

    RunMeasure of_command(const std::string& command) {
        const launch::ScratchDirectory scratch;
        const launch::RecordedRun run = launch::record({"sh", "-c", command}, scratch.path() / "trace", discard_.get());
        if (run.status.shell_code() != 0) throw InputError("`{}` exited with {}", command, run.status.shell_code());
        return of_trace(run.directory, fmt::format("the trace of `{}`", command));
    }

private:
    Selection selection_;
    bool force_;
    std::optional<Trace> first_;
    FileDescriptor discard_{open("/dev/null", O_WRONLY | O_CLOEXEC)};
};

struct Samples {
    std::vector<RunMeasure> a;
    std::vector<RunMeasure> b;
};

// Random order within each pair keeps a drift of the machine from favouring either side.
Samples run_pairs(const std::string& a, const std::string& b, std::size_t pairs, Sampler& sampler) {
    sampler.of_command(a);
    sampler.of_command(b);
    Samples samples;
    std::random_device coin;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
        const bool a_first = coin() % 2 == 0;
        if (a_first) samples.a.push_back(sampler.of_command(a));
        samples.b.push_back(sampler.of_command(b));
        if (!a_first) samples.a.push_back(sampler.of_command(a));
    }
    return samples;
}

std::string side_name(const std::optional<std::string>& command, const std::vector<std::string>& traces) {
    return command ? masked_command(*command) : fmt::format("{} and {} more", traces.front(), traces.size() - 1);
}

int run(const GateArguments& arguments) {
    const bool from_traces = !arguments.a_traces.empty() || !arguments.b_traces.empty();
    GateSettings settings{.paired = !from_traces, .kernels = arguments.kernels};
    if (arguments.tolerance) settings.tolerance = parse_tolerance(*arguments.tolerance);
    Sampler sampler(arguments);
    Samples samples;
    if (from_traces) {
        if (arguments.a || std::min(arguments.a_traces.size(), arguments.b_traces.size()) < kMinGateRuns) {
            throw UsageError("--a-traces and --b-traces need at least {} traces each, and no commands", kMinGateRuns);
        }
        for (const std::string& path : arguments.a_traces) samples.a.push_back(sampler.of_trace(path, path));
        for (const std::string& path : arguments.b_traces) samples.b.push_back(sampler.of_trace(path, path));
    } else {
        if (!arguments.a || !arguments.b)
            throw UsageError("gate needs two commands, each in quotes: taskscope gate './old 1000' './new 1000'");
        samples = run_pairs(*arguments.a, *arguments.b,
                            parse_count("--pairs", arguments.pairs.value_or("10"), kMinGateRuns, 10'000), sampler);
    }
    const GateResult result = judge(samples.a, samples.b, settings);
    if (arguments.markdown != "-" && arguments.junit != "-") print(answer_text(arguments.json, result));
    const std::string a = side_name(arguments.a, arguments.a_traces);
    const std::string b = side_name(arguments.b, arguments.b_traces);
    if (arguments.markdown) write_output(*arguments.markdown, gate_markdown(result, a, b));
    if (arguments.junit) write_output(*arguments.junit, gate_junit(result, a, b));
    if (result.verdict == Verdict::Pass) return 0;
    return result.verdict == Verdict::Regression ? kExitRegression : kExitInconclusive;
}

}  // namespace

Command gate_command() {
    return {"gate", "For CI: run two commands in interleaved pairs, and tell whether the second is slower",
            [](Options& options) {
                auto arguments = std::make_shared<GateArguments>();
                options.optional("A", "", arguments->a, "The shell command to compare against");
                options.optional("B", "", arguments->b, "The shell command under test");
                options.optional("--pairs", "N", arguments->pairs,
                                 "How many pairs to run after a warm-up (10; at least 5)");
                options.optional("--tolerance", "PERCENT", arguments->tolerance, "The slowdown that still passes (2)");
                options.flag("--kernels", arguments->kernels, "Also fail if any one kernel got slower");
                options.list("--a-traces", "TRACE", arguments->a_traces, "Compare recorded runs instead: those of A");
                options.list("--b-traces", "TRACE", arguments->b_traces, "And those of B");
                options.flag("--force", arguments->force,
                             "Compare incomplete traces, other machines or other worker counts");
                options.optional("--markdown", "FILE", arguments->markdown,
                                 "Also write the verdict for a pull request");
                options.optional("--junit", "FILE", arguments->junit, "Also write it as JUnit XML");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                options.footer("Exit code: 0 pass, 3 regression, 4 inconclusive.");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
