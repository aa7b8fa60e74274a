#include <chrono>

#include "base/masking.hpp"
#include "base/text.hpp"
#include "cli/many_traces.hpp"
#include "present/json/series_json.hpp"
#include "present/text/series_text.hpp"
#include "record/launch/scratch_directory.hpp"
#include "record/repeat/runner.hpp"

namespace taskscope::cli {
namespace {

struct TuneArguments {
    std::optional<std::string> budget;
    std::optional<std::string> check;
    bool json = false;
    std::vector<std::string> command;
};

Ns parse_budget(const std::string& text) {
    constexpr Ns kLongestNs = Ns{30} * 24 * 3600 * 1'000'000'000;
    const double unit = text.ends_with('h') ? 3600 : text.ends_with('m') ? 60 : 1;
    try {
        const double budget_ns =
            unit * static_cast<double>(parse_duration(unit > 1 ? text.substr(0, text.size() - 1) : text));
        if (budget_ns > 0 && budget_ns <= kLongestNs) return std::llrint(budget_ns);
    } catch (const UsageError&) {  // worded below
    }
    throw UsageError("--budget takes a time of up to 30 days, as in 30s, 5m or 1h, not '{}'", text);
}

class ProgramUnderTest {
public:
    explicit ProgramUnderTest(const TuneArguments& arguments) : arguments_(arguments) {}

    RunFigures profile() const {
        const std::filesystem::path trace = scratch_.path() / "trace";
        std::vector<std::string> command = repeat::recorder_words(trace, {});
        command.insert(command.end(), arguments_.command.begin(), arguments_.command.end());
        const Available<Ns> time_ns = run(command, {}, std::nullopt);
        if (!time_ns) throw InputError("with nothing changed, {}", time_ns.because());
        RunFigures figures = read_figures(trace, {}, Depth::Findings);
        figures.wall_ns = *time_ns;
        return figures;
    }

    Available<Ns> time(const Setting& setting, std::optional<Ns> limit_ns) const {
        Available<Ns> time_ns = run(arguments_.command, setting, limit_ns);
        tell(fmt::format("  {}: {}", setting.empty() ? "as it is" : assignments_of(setting),
                         time_ns ? format_duration(*time_ns) : time_ns.because()));
        return time_ns;
    }

private:
    Available<Ns> run(const std::vector<std::string>& command, const Setting& setting,
                      std::optional<Ns> limit_ns) const {
        const repeat::Variables variables(setting.begin(), setting.end());
        const std::filesystem::path output = arguments_.check ? scratch_.path() / "output" : "/dev/null";
        const std::filesystem::path log = scratch_.path() / "log";
        const repeat::Outcome ran = repeat::run_to_end({command, variables, {}, output, log, limit_ns});
        if (!ran.succeeded())
            return Unavailable{fmt::format("the program {}{}", ran.describe(), repeat::last_words_in(log))};
        if (!arguments_.check) return ran.wall_ns;
        const repeat::Outcome checked =
            repeat::run_to_end({{"sh", "-c", *arguments_.check}, variables, output, log, log});
        if (checked.succeeded()) return ran.wall_ns;
        return Unavailable{fmt::format("the check {}{}", checked.describe(), repeat::last_words_in(log))};
    }

    const TuneArguments& arguments_;
    launch::ScratchDirectory scratch_;
};

Tuning tune_program(const TuneArguments& arguments, Ns budget_ns) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(budget_ns);
    const ProgramUnderTest program(arguments);
    const RunFigures first = program.profile();
    const TuningBench bench{
        [&](const Setting& setting, std::optional<Ns> limit_ns) { return program.time(setting, limit_ns); },
        [&] { return std::chrono::nanoseconds(end - std::chrono::steady_clock::now()).count(); }};
    Tuning tuning = tune(knobs_for(first), bench, first.wall_ns);
    ++tuning.runs;
    tuning.command = arguments.command;
    tuning.checked = arguments.check.has_value();
    tuning.findings = first.findings;
    return tuning;
}

int run(const TuneArguments& arguments) {
    if (arguments.command.empty()) throw UsageError("tune needs a program: taskscope tune -- ./app");
    const Ns budget_ns = parse_budget(arguments.budget.value_or("5m"));
    launch::find_program(arguments.command.front());
    tell(fmt::format("{} will run many times, for up to {}, and do each time all that it does.",
                     shell_words(masked_arguments(arguments.command)), format_duration(budget_ns)));
    try {
        print(answer_text(arguments.json, tune_program(arguments, budget_ns)));
        return 0;
    } catch (const repeat::Interrupted& interruption) {
        return interruption.status.imitate();
    }
}

}  // namespace

Command tune_command() {
    return {"tune", "Try the settings that need no rebuild, and confirm the one that wins", [](Options& options) {
                auto arguments = std::make_shared<TuneArguments>();
                options.optional("--budget", "TIME", arguments->budget, "How long to take, as in 30s, 5m or 1h (5m)");
                options.optional("--check", "COMMAND", arguments->check,
                                 "A shell command that must succeed after each run; it reads the program's output");
                options.flag("--json", arguments->json, "Print JSON");
                options.command(arguments->command, "The program and its arguments come last. It will run many times.");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
