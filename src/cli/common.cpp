#include "cli/common.hpp"

#include <fstream>

#include "base/number.hpp"
#include "base/text.hpp"
#include "cli/long_run.hpp"
#include "engine/query/check.hpp"
#include "engine/query/piece_by_piece.hpp"
#include "inproc/wire/frame.hpp"
#include "trace/import/common/words.hpp"
#include "trace/import/dispatch/formats.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {

void TimeUnitOption::declare(Options& options) {
    options.optional("--time-unit", "UNIT", symbol_, "The unit of the times in a foreign trace: s, ms, us or ns");
}

std::optional<int> TimeUnitOption::parsed() const {
    if (!symbol_) return std::nullopt;
    if (const auto unit = import::unit_with_symbol(*symbol_)) return unit;
    throw UsageError("--time-unit takes s, ms, us or ns, not '{}'", *symbol_);
}

void SelectionOptions::declare(Options& options) {
    options.optional("--phase", "N-N", phase_, "Only this phase or these, as the summary numbers them: 3 or 3-7");
    options.optional("--region", "NAME", region_, "Only the time inside the program's regions of this name");
    options.optional("--from", "TIME", from_, "Only from this time after the start, as in 1.5s or 20ms");
    options.optional("--to", "TIME", to_, "Only up to this time");
    options.optional("--process", "N,N-N", process_, "Only these processes, counting from 0: 3 or 0,2-5");
    time_unit_.declare(options);
}

Selection SelectionOptions::parsed() const {
    Selection selection{.region = region_, .time_unit = time_unit_.parsed()};
    if (process_) selection.processes = parse_process_list(*process_);
    if (phase_) selection.phase = parse_phase_range(*phase_);
    if (from_) selection.from_ns = parse_duration(*from_);
    if (to_) selection.to_ns = parse_duration(*to_);
    if (selection.from_ns && selection.to_ns && *selection.from_ns >= *selection.to_ns)
        throw UsageError("--from must come before --to");
    return selection;
}

void declare_trace(Options& options, std::optional<std::string>& path) {
    options.optional("TRACE", "", path, "A trace; by default the newest in the current directory");
}

std::string trace_path(const std::optional<std::string>& path) { return path ? *path : native::newest_trace("."); }

Trace open_trace_quietly(const std::optional<std::string>& path, const Selection& selection) {
    if (std::optional<LongRun> run =
            selection.limits_time() ? long_run_in(trace_path(path), selection) : std::nullopt) {
        run->trace.processes.front() = read_selected_pieces(run->pieces, selection);
        apply_selection(run->trace, run->selection);
        return std::move(run->trace);
    }
    Trace trace = import::read_trace(trace_path(path), {selection.time_unit, selection.processes});
    apply_selection(trace, selection);
    return trace;
}

Trace open_trace(const std::optional<std::string>& path, const Selection& selection, std::string* warned) {
    Trace trace = open_trace_quietly(path, selection);
    std::vector<std::string> warnings = trace.source.warnings;
    const auto gap = std::find_if(trace.processes.begin(), trace.processes.end(),
                                  [](const Process& p) { return !p.health.gap.empty(); });
    warnings.push_back(gap != trace.processes.end()
                           ? fmt::format("records are missing: {}; see `taskscope check`", gap->health.gap)
                           : check_trace(trace).warning());
    for (const std::string& warning : warnings) {
        if (warning.empty()) continue;
        const std::string line = fmt::format("taskscope: warning: {}: {}\n", printable(trace.path), printable(warning));
        fmt::print(stderr, "{}", line);
        if (warned != nullptr) *warned += line;
    }
    return trace;
}

std::size_t parse_count(const std::string& option, const std::string& text, std::size_t least, std::size_t most) {
    const auto value = parse_number<std::size_t>(text);
    if (!value || *value < least || *value > most) {
        throw UsageError("{} takes a whole number from {} to {}, not '{}'", option, least, format_count(most), text);
    }
    return *value;
}

void print(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw InputError("cannot write to standard output: {}", errno_text());
    }
}

void write_output(const std::string& path, const std::string& content) {
    if (path == "-") return print(content);
    if (import::is_trace(path)) throw InputError("{} is a trace, and a trace is never overwritten", path);
    if (path.ends_with(wire::kTraceFileExtension))
        throw InputError("{} is the name of a trace file, and a trace is never overwritten", path);
    std::ofstream file(path, std::ios::binary);
    if (!file.write(content.data(), static_cast<std::streamsize>(content.size())).flush())
        throw InputError("cannot write {}: {}", path, errno_text());
}

}  // namespace taskscope::cli
