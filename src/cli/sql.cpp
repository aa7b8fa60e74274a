#include <iostream>
#include <iterator>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "present/sql/results.hpp"
#include "trace/import/dispatch/formats.hpp"

namespace taskscope::cli {
namespace {

struct SqlArguments {
    std::optional<std::string> first;
    std::optional<std::string> second;
    SelectionOptions selection;
    bool json = false;
    bool csv = false;
};

int run(const SqlArguments& arguments) {
    if (!arguments.first || (!arguments.second && import::is_trace(*arguments.first)))
        throw UsageError(
            "give a query, as in `taskscope sql 'select count(*) from tasks'`; `.tables` lists the tables");
    if (arguments.json && arguments.csv) throw UsageError("choose --json or --csv");
    const Selection selection = arguments.selection.parsed();
    const std::string text = arguments.second.value_or(*arguments.first);
    const SqlQuery query(text == "-" ? std::string(std::istreambuf_iterator<char>(std::cin), {}) : text);
    std::optional<OpenTrace> open;
    std::optional<exporting::TableSource> source;
    if (query.needs_trace()) {
        open.emplace(open_trace(arguments.second ? arguments.first : std::nullopt, selection),
                     AnalysisOptions{.timeline = true}, selection.description());
        if (!open->trace.complete())
            fmt::print(stderr, "taskscope: warning: {} is incomplete; see `taskscope check`\n",
                       printable(open->trace.path));
        source.emplace(*open);
    }
    try {
        exporting::Output output("-");
        write_result(query, source ? &*source : nullptr,
                     arguments.json  ? ResultFormat::Json
                     : arguments.csv ? ResultFormat::Csv
                                     : ResultFormat::Table,
                     output);
        output.finish();
    } catch (const exporting::WriteFailure& failure) {
        throw InputError("cannot write to standard output: {}", failure.what());
    }
    return 0;
}

}  // namespace

Command sql_command() {
    return {"sql", "Ask any question about a trace, in SQL", [](Options& options) {
                auto arguments = std::make_shared<SqlArguments>();
                options.optional("TRACE", "", arguments->first,
                                 "A trace; left out, the newest in the current directory");
                options.optional("QUERY", "", arguments->second,
                                 "One SELECT; .tables; .schema TABLE; or - to read it from standard input");
                options.flag("--json", arguments->json, "Print JSON");
                options.flag("--csv", arguments->csv, "Print CSV");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
