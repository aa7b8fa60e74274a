#include <fmt/format.h>
#include <set>

#include "base/masking.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/many_traces.hpp"
#include "engine/series/fit_scaling.hpp"
#include "engine/series/worker_variables.hpp"
#include "present/json/series_json.hpp"
#include "present/text/series_text.hpp"
#include "record/repeat/runner.hpp"
#include "record/repeat/sweep_directory.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxRepeats = 1000;

struct SweepArguments {
    std::vector<std::string> workers;
    std::vector<std::string> varied;
    std::optional<std::string> repeats;
    std::optional<std::string> output;
    bool json = false;
    std::vector<std::string> command;
};

repeat::SweepPlan plan_of(const SweepArguments& arguments) {
    if (arguments.command.empty()) throw UsageError("sweep needs a program: taskscope sweep --workers 1,2,4 -- ./app");
    if (arguments.output && arguments.output->empty()) throw UsageError("-o needs a name");
    repeat::SweepPlan plan{.command = arguments.command,
                           .repeats = parse_count("--repeat", arguments.repeats.value_or("3"), 1, kMaxRepeats)};
    for (const std::string& varied : arguments.varied) plan.varied.push_back(repeat::parse_varied(varied));
    std::set<std::size_t> counts;
    if (!arguments.workers.empty()) {
        for (const std::size_t count : parse_worker_counts(fmt::to_string(fmt::join(arguments.workers, ","))))
            counts.insert(count);
    } else if (plan.varied.empty() || plan.has_placeholder("workers")) {
        for (std::size_t count = 1; count < 2 * usable_cores(); count *= 2)
            counts.insert(std::min(count, usable_cores()));
    }
    plan.workers.assign(counts.begin(), counts.end());
    return plan;
}

class Sweeper {
public:
    Sweeper(const repeat::SweepPlan& plan, const std::string& output)
        : plan_(plan), configurations_(checked_configurations(plan)), directory_(output, plan) {
        for (const repeat::Configuration& own : configurations_)
            points_.push_back({own.describe(), own.settings, own.workers});
    }

    // Each round takes every configuration once, so that a drift of the machine hits all alike.
    Sweep run_all() {
        Sweep sweep{directory_.path()};
        std::vector<bool> failed(points_.size());
        tell(fmt::format("{} of {}, into {}", count_of(plan_.repeats * points_.size(), "run"), plan_.command.front(),
                         sweep.directory));
        for (std::size_t round = 0, step = 0; round < plan_.repeats; ++round) {
            for (std::size_t turn = 0; turn < points_.size(); ++turn) {
                const std::size_t i = round % 2 == 0 ? turn : points_.size() - 1 - turn;
                const std::string lead =
                    fmt::format("[{}/{}] {}", ++step, plan_.repeats * points_.size(), points_[i].name);
                if (failed[i]) continue;
                const fs::path trace = directory_.path() / configurations_[i].trace_name(round + 1);
                const bool kept = fs::exists(trace);
                if (const std::string failure = kept ? "" : record(configurations_[i], trace); !failure.empty()) {
                    failed[i] = true;
                    sweep.failures.push_back({points_[i].name, failure});
                    tell(fmt::format("{}: {}", lead, failure));
                    continue;
                }
                const RunFigures& run = points_[i].repeats.runs.emplace_back(read_figures(trace));
                if (!first_) first_ = run;
                tell(fmt::format("{}: {}{}", lead, format_duration(run.wall_ns), kept ? ", from before" : ""));
            }
        }
        directory_.mark_finished();
        for (std::size_t i = 0; i < points_.size(); ++i) {
            if (!failed[i]) sweep.points.push_back(std::move(points_[i]));
        }
        return sweep;
    }

private:
    static std::vector<repeat::Configuration> checked_configurations(const repeat::SweepPlan& plan) {
        std::vector<repeat::Configuration> all = plan.configurations();
        for (const repeat::Configuration& own : all) {
            const std::vector<std::string> words = plan.command_for(own, {});
            if (words.empty()) throw UsageError("sweep needs a program after {{record}}");
            launch::find_program(words.front());
        }
        return all;
    }

    std::string label_of(const repeat::Configuration& configuration) const {
        repeat::Configuration untold{configuration.settings};
        std::erase_if(untold.settings,
                      [&](const auto& s) { return plan_.has_placeholder(s.first) || sets_workers(s.first); });
        return fmt::format("{}{}{}", kSweepLabel, untold.settings.empty() ? "" : " ", untold.describe().substr(0, 900));
    }

    // Until a run has shown the program's runtime, all are told.
    void tell_workers(repeat::Invocation& invocation, std::size_t count) const {
        for (const std::string& name : worker_variables_for(first_ ? &*first_ : nullptr))
            invocation.variables.emplace_back(name, std::to_string(count));
        if (first_ && counts_its_cores(*first_)) invocation.cores = count;
    }

    // Whether what the first run has shown changes how it should have been run.
    bool must_be_told_otherwise() const {
        const std::vector<std::string> heeded = worker_variables_for(&first_.value());
        const bool blas_was_told = first_->calls_blas && std::ranges::find(heeded, "OMP_NUM_THREADS") == heeded.end();
        return blas_was_told || counts_its_cores(*first_);
    }

    // Returns why it failed, or nothing.
    std::string record(const repeat::Configuration& configuration, const fs::path& trace) {
        const fs::path draft = directory_.fresh_draft();
        const fs::path log = fs::path(trace).replace_extension(".log");
        repeat::Invocation invocation{
            .command =
                plan_.command_for(configuration, repeat::recorder_words(draft, {"--label", label_of(configuration)})),
            .output = log,
            .errors = log};
        const bool by_variables = configuration.workers && !plan_.has_placeholder("workers");
        if (by_variables) tell_workers(invocation, *configuration.workers);
        invocation.variables.insert(invocation.variables.end(), configuration.settings.begin(),
                                    configuration.settings.end());
        const repeat::Outcome outcome = repeat::run_to_end(invocation);
        if (!outcome.succeeded())
            return fmt::format("it {}{}; see {}", outcome.describe(), repeat::last_words_in(log), log.string());
        if (native::count_trace_files(draft) == 0) return fmt::format("it left no trace; see {}", log.string());
        if (!first_ && by_variables) {
            first_ = read_figures(draft);
            if (must_be_told_otherwise()) return record(configuration, trace);
        }
        fs::rename(draft, trace);
        return "";
    }

    const repeat::SweepPlan& plan_;
    std::vector<repeat::Configuration> configurations_;
    repeat::SweepDirectory directory_;
    std::vector<SweepPoint> points_;
    std::optional<RunFigures> first_;
};

int run(const SweepArguments& arguments) {
    const repeat::SweepPlan plan = plan_of(arguments);
    try {
        Sweep sweep = Sweeper(plan, arguments.output.value_or("")).run_all();
        if (sweep.points.empty())
            throw InputError("every setting failed; with {}, {}", sweep.failures.front().name,
                             sweep.failures.front().reason);
        analyse(sweep);
        print(answer_text(arguments.json, sweep));
        return sweep.failures.empty() ? 0 : 1;
    } catch (const repeat::Interrupted& interruption) {
        tell("taskscope: interrupted; the same command goes on from here");
        return interruption.status.imitate();
    }
}

}  // namespace

Command sweep_command() {
    return {"sweep", "Run a program over worker counts and settings, and tell where the speed-up goes",
            [](Options& options) {
                auto arguments = std::make_shared<SweepArguments>();
                options.repeated("--workers", "N,N...", arguments->workers,
                                 "Worker counts: 1,2,4 or 1-16; by default 1, 2, 4... and all cores");
                options.repeated("--vary", "NAME=A,B", arguments->varied,
                                 "Values for {NAME} in the command and for the variable NAME; may be repeated");
                options.optional("--repeat", "N", arguments->repeats, "Runs of each setting (3)");
                options.optional("-o,--output", "DIR", arguments->output,
                                 "Where to keep the traces; by default PROGRAM-DATE-TIME.sweep");
                options.flag("--json", arguments->json, "Print JSON");
                options.command(
                    arguments->command,
                    "The command comes last. {workers} in it is the worker count, and {record} stands where\n"
                    "`taskscope run` belongs:  taskscope sweep -- mpirun -np {workers} {record} ./app");
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
