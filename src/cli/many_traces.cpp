#include "cli/many_traces.hpp"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <filesystem>

#include "base/text.hpp"
#include "cli/long_run.hpp"
#include "cli/summarising.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {
namespace {

constexpr std::size_t kDateLength = std::string_view("2000-01-01T00:00:00.000Z").size();

std::string date_of_file(const std::string& path) {
    struct stat file {};
    stat(path.c_str(), &file);
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(file.st_mtim.tv_sec),
                       file.st_mtim.tv_nsec / 1'000'000);
}

}  // namespace

std::vector<std::string> traces_in(const std::string& directory) {
    std::vector<std::string> traces;
    if (native::count_trace_files(directory) > 0) return traces;
    std::error_code ignored;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(directory, ignored)) {
        if (!entry.path().filename().string().starts_with('.') && native::count_trace_files(entry.path()) > 0)
            traces.push_back(entry.path().lexically_normal());
    }
    std::ranges::sort(traces);
    return traces;
}

RunFigures read_figures(const std::string& path, const Selection& selection, Depth depth) {
    RunFigures figures;
    if (depth == Depth::Findings || long_run_in(path, selection)) {
        with_summary(path, selection, {.text_only = true}, Method::BySize,
                     [&](const Summary& summary) { figures = figures_of(summary); });
    } else {
        figures = figures_of(summarise(OpenTrace(open_trace_quietly(path, selection), {.text_only = true}), depth));
    }
    if (figures.date.size() != kDateLength) figures.date = date_of_file(path);
    return figures;
}

UsableRuns read_runs(const std::vector<std::string>& traces, const Selection& selection) {
    std::vector<RunFigures> runs;
    std::vector<std::string> warnings;
    for (const std::string& path : traces) {
        try {
            RunFigures run = read_figures(path, selection);
            if (!run.complete) throw InputError("it is incomplete");
            runs.push_back(std::move(run));
        } catch (const InputError& error) {
            warnings.push_back(fmt::format("{} is left out: {}", path, error.what()));
        }
    }
    if (runs.empty()) {
        throw InputError("no trace in {} can be used; {}", std::filesystem::path(traces.front()).parent_path().string(),
                         warnings.front());
    }
    return {std::move(runs), std::move(warnings)};
}

void tell(const std::string& message) { fmt::print(stderr, "{}\n", printable(message)); }

}  // namespace taskscope::cli
