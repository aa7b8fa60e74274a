#include <unistd.h>

#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/export_target.hpp"
#include "cli/module_options.hpp"
#include "cli/privacy_option.hpp"
#include "present/export/chrome/writer.hpp"
#include "present/export/dot/writer.hpp"
#include "present/export/otf2/writer.hpp"
#include "present/export/paje/writer.hpp"
#include "present/export/perfetto/writer.hpp"
#include "present/export/profile/writers.hpp"
#include "present/export/rec/writer.hpp"
#include "present/export/starvz/writer.hpp"
#include "present/export/svg/figure.hpp"
#include "present/export/tables/writers.hpp"

namespace taskscope::cli {
namespace {

using namespace exporting;
using Path = std::filesystem::path;
using Shape = ExportTarget::Shape;

constexpr std::string_view kFormats =
    "paje, otf2, perfetto, chrome, rec, starvz, dot, csv, sqlite, pprof, folded or svg";

struct ExportArguments {
    std::optional<std::string> trace;
    SelectionOptions selection;
    ModuleOptions modules;
    PrivacyOption privacy;
    std::optional<std::string> format;
    std::optional<std::string> output;
    std::optional<std::string> colour;
    std::optional<std::string> table;
    bool safe_colours = false;
    bool no_edges = false;
};

struct Exporter {
    Shape shape;
    std::function<void(const ExportContext&, const Path&)> write;
};

template <typename Write>
void write_stream(const Path& path, Write write) {
    Output output(path);
    write(output);
    output.finish();
}

Exporter streaming(std::function<void(const ExportContext&, Output&)> write) {
    return {Shape::Stream, [write = std::move(write)](const ExportContext& context, const Path& path) {
                write_stream(path, [&](Output& output) { write(context, output); });
            }};
}

Exporter csv_exporter(const ExportArguments& arguments, const std::string& output) {
    const bool one_table = arguments.table || output == "-" || output.ends_with(".csv") ||
                           output.starts_with("/dev/fd/") || output == "/dev/stdout" ||
                           std::filesystem::is_regular_file(output);
    if (!one_table) return {Shape::Directory, write_csv_directory};
    std::vector<std::string_view> names;
    for (const DataTable& table : data_tables()) {
        if (table.name == arguments.table.value_or("tasks"))
            return streaming([&table](const ExportContext& context, Output& file) { write_csv(context, table, file); });
        names.push_back(table.name);
    }
    throw UsageError("there is no table '{}'; there are: {}", arguments.table.value_or(""), fmt::join(names, ", "));
}

Exporter exporter_of(const ExportArguments& arguments, const std::string& format, const std::string& output) {
    if (format == "paje") return streaming(write_paje);
    if (format == "chrome") return streaming(write_chrome);
    if (format == "rec") return streaming(write_rec);
    if (format == "starvz") return {Shape::Directory, write_starvz};
    if (format == "dot") return streaming(write_dot);
    if (format == "folded") return streaming(write_folded_stacks);
    if (format == "csv") return csv_exporter(arguments, output);
    if (format == "sqlite") return {Shape::File, write_sqlite};
    if (format == "otf2") {
        if (!can_write_otf2()) throw InputError("{}", kOtf2Missing);
        return {Shape::Directory, write_otf2};
    }
    if (format != "perfetto" && format != "pprof") throw UsageError("--format takes {}, not '{}'", kFormats, format);
    if (output == "-" && isatty(STDOUT_FILENO) != 0)
        throw UsageError("--format {} is binary; name a file with -o", format);
    return streaming(format == "pprof" ? write_pprof : write_perfetto);
}

Mode colour_mode(const ExportArguments& arguments, const std::string& format) {
    const std::string colour = arguments.colour.value_or("kernel");
    const auto* const mode = std::find_if(kModes.begin(), kModes.end(), [&](Mode m) { return name_of(m) == colour; });
    if (mode == kModes.end())
        throw UsageError("--colour takes kernel, sequence, iteration, slack or outliers, not '{}'", colour);
    const bool by_attribute = *mode == Mode::Sequence || *mode == Mode::Iteration;
    if (*mode != Mode::Kernel && format != "svg" && !(by_attribute && format == "paje"))
        throw UsageError("--colour {} needs --format {}", colour, by_attribute ? "svg or paje" : "svg");
    return *mode;
}

void require_colouring(const Legend& legend, Mode mode, const Trace& trace) {
    if (legend.of(mode).empty())
        throw InputError("colouring by {} is unavailable, because {} does not tell it", name_of(mode), trace.path);
}

void warn(const std::string& text) { fmt::print(stderr, "taskscope: warning: {}\n", printable(text)); }

void check_contents(const Summary& summary, const std::string& format) {
    const Trace& trace = summary.trace;
    if (summary.main_process().measurements.totals)
        throw InputError("{} keeps statistics only, so it has no events to export; try `summary --json`", trace.path);
    if (const std::string& why = summary.main_process().unobserved.times; !why.empty() && format != "dot")
        throw InputError("--format {} needs times, and they are unavailable, because {}; dot needs none", format, why);
    if (!trace.complete())
        warn(fmt::format("{} is incomplete, and so is its export; see `taskscope check`", trace.path));
    const std::uint64_t sends = summary.messages().value_or(0);
    if (sends > trace.messages.size() && format != "rec" && format != "dot") {
        warn(fmt::format("{} of {} have no receive in the export, and are left out",
                         format_count(sends - trace.messages.size()), count_of(sends, "message")));
    }
    if (summary.profile.tasks == 0 && (format == "rec" || format == "dot" || format == "starvz"))
        warn(fmt::format("--format {} holds only tasks, and there are none", format));
}

std::string format_named_by(std::string output) {
    constexpr std::pair<std::string_view, const char*> kEndings[] = {{".paje", "paje"},
                                                                     {".trace", "paje"},
                                                                     {".otf2", "otf2"},
                                                                     {".pftrace", "perfetto"},
                                                                     {".perfetto-trace", "perfetto"},
                                                                     {".json", "chrome"},
                                                                     {".rec", "rec"},
                                                                     {".dot", "dot"},
                                                                     {".gv", "dot"},
                                                                     {".csv", "csv"},
                                                                     {".sqlite", "sqlite"},
                                                                     {".sqlite3", "sqlite"},
                                                                     {".db", "sqlite"},
                                                                     {".pprof", "pprof"},
                                                                     {".folded", "folded"},
                                                                     {".svg", "svg"}};
    while (output.ends_with('/')) output.pop_back();
    for (const auto& [ending, format] : kEndings) {
        if (lower_case(output).ends_with(ending)) return format;
    }
    throw UsageError("export needs --format: {}; or an output whose name tells it, such as run.pftrace", kFormats);
}

int run(const ExportArguments& arguments) {
    const std::string output = arguments.output.value_or("-");
    const std::string format = arguments.format ? *arguments.format : format_named_by(output);
    if (arguments.table && format != "csv") throw UsageError("--table needs --format csv");
    const Exporter exporter = format == "svg" ? Exporter{Shape::Stream} : exporter_of(arguments, format, output);
    const Mode mode = colour_mode(arguments, format);
    const Selection selection = arguments.selection.parsed();
    const ExportTarget target(output, exporter.shape, format, arguments.trace);

    Trace trace = open_trace(arguments.trace, selection);
    const std::string disclosed = arguments.privacy.apply(trace);
    const auto write = [&](const std::function<void(const Path&)>& produce) {
        target.write(produce);
        // These hold neither hosts nor commands.
        if (!disclosed.empty() && format != "rec" && format != "dot" && format != "starvz")
            fmt::print(stderr, "taskscope: exported. {}\n", disclosed);
    };
    arguments.modules.run(trace);
    if (format == "svg") {
        const TraceView view(std::move(trace), selection.description());
        require_colouring(view.legend, mode, view.trace);
        const std::string figure = timeline_svg(view, {mode, arguments.safe_colours});
        write([&](const Path& path) { write_stream(path, [&](Output& file) { file.write(figure); }); });
        return 0;
    }
    const OpenTrace open(std::move(trace), {}, selection.description());
    const Summary summary = summarise(open, Depth::Figures);
    check_contents(summary, format);
    require_colouring(Legend(summary), mode, open.trace);
    const bool is_read_back = format == "otf2" || format == "chrome" || format == "perfetto";
    const ExportContext context(
        open, summary,
        {mode, arguments.safe_colours, !arguments.no_edges, {format == "paje", is_read_back && !arguments.no_edges}});
    write([&](const Path& path) { exporter.write(context, path); });
    return 0;
}

}  // namespace

Command export_command() {
    return {
        "export", "Write a trace in another format", [](Options& options) {
            auto arguments = std::make_shared<ExportArguments>();
            declare_trace(options, arguments->trace);
            options.optional("--format", "F", arguments->format,
                             fmt::format("{}; by default as OUT's name ends", kFormats));
            options.optional("-o,--output", "OUT", arguments->output,
                             "A file, or a directory for otf2, starvz and all csv tables; by default standard output");
            options.optional("--table", "NAME", arguments->table, "csv: write this table alone (tasks, for OUT.csv)");
            options.optional("--colour", "BY", arguments->colour,
                             "kernel (the default), sequence or iteration; for svg also slack or outliers");
            options.flag("--safe-colours", arguments->safe_colours,
                         "Colour-blind-safe colours for all kernels, instead of PLASMA's");
            options.flag("--no-edges", arguments->no_edges, "Leave out the dependencies between tasks");
            arguments->privacy.declare(options);
            arguments->selection.declare(options);
            arguments->modules.declare(options);
            return [arguments] { return run(*arguments); };
        }};
}

}  // namespace taskscope::cli
