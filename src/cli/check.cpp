#include "cli/answer_cache.hpp"
#include "present/json/check_json.hpp"
#include "present/text/check_text.hpp"

namespace taskscope::cli {
namespace {

constexpr int kExitOddities = 3;

struct CheckArguments {
    std::optional<std::string> trace;
    TimeUnitOption time_unit;
    bool json = false;
    bool strict = false;
};

int run(const CheckArguments& arguments) {
    const Selection selection{.time_unit = arguments.time_unit.parsed()};
    const std::string path = trace_path(arguments.trace);
    const AnswerCache cache(std::vector{path});
    if (const std::optional<int> status = cache.print_known()) return *status;
    const Trace trace = open_trace_quietly(path, selection);
    const Check check = check_trace(trace);
    const int status = arguments.strict && check.oddity_count() > 0 ? kExitOddities : 0;
    return cache.print_new({answer_text(arguments.json, check), "", status});
}

}  // namespace

Command check_command() {
    return {"check", "What is lost, odd or impossible in a trace", [](Options& options) {
                auto arguments = std::make_shared<CheckArguments>();
                declare_trace(options, arguments->trace);
                options.flag("--json", arguments->json, "Print JSON");
                options.flag("--strict", arguments->strict, "Exit with 3 if there is any oddity");
                arguments->time_unit.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
