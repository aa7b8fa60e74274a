#include "trace/import/dispatch/formats.hpp"

#include <fmt/format.h>
#include <filesystem>

#include "inproc/wire/frame.hpp"
#include "trace/import/chrome/reader.hpp"
#include "trace/import/common/assemble.hpp"
#include "trace/import/dispatch/clocks.hpp"
#include "trace/import/dispatch/recognition.hpp"
#include "trace/import/native/reader.hpp"
#include "trace/import/nsight/reader.hpp"
#include "trace/import/otf2/reader.hpp"
#include "trace/import/paje/reader.hpp"
#include "trace/import/parsec/reader.hpp"
#include "trace/import/perfetto/reader.hpp"
#include "trace/import/starpu/reader.hpp"
#include "trace/import/taskflow/reader.hpp"
#include "trace/model/privacy.hpp"

namespace taskscope::import {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKnownFormats =
    "taskscope reads its own traces, Paje, StarPU's tasks.rec and dag.dot, OTF2, Chrome JSON, Perfetto, Nsight "
    "Systems' SQLite export, Taskflow's profile and PaRSEC's .prof";

class ForeignReader {
public:
    ForeignReader(const std::string& path, const ReadOptions& options, FilesByFormat files)
        : draft_(path, options.time_unit), files_(std::move(files)) {}

    // `opened` is read in place of the file of its name, since a pipe cannot be opened twice.
    Trace read(InputFile* opened) {
        std::vector<std::string_view> names;
        for (const auto& [format, paths] : files_) {
            names.push_back(name_of(format));
            for (const std::string& path : paths) {
                std::optional<InputFile> file;
                read_file(format, opened != nullptr && opened->path() == path ? *opened : file.emplace(path));
            }
        }
        if (has(Format::ParsecProfile)) parsec::describe_job(draft_);
        if (has(Format::ParsecProfile) || has(Format::ParsecGraph)) parsec_graphs().finish();
        draft_.source.format = fmt::format("{}", fmt::join(names, ", "));
        if (draft_.time_unit_given() && draft_.source.time_unit.empty())
            draft_.source.warnings.emplace_back("--time-unit has no effect on this format");
        const bool may_be_skewed = draft_.clocks_may_be_skewed;
        Trace trace = assemble(std::move(draft_));
        align_and_match(trace, may_be_skewed);
        return trace;
    }

private:
    bool has(Format format) const { return files_.contains(format); }

    parsec::GraphReader& parsec_graphs() { return parsec_graphs_ ? *parsec_graphs_ : parsec_graphs_.emplace(draft_); }

    void read_file(Format format, InputFile& file) {
        switch (format) {
            case Format::Paje: return paje::read(file, draft_, has(Format::StarpuTasks));
            case Format::StarpuTasks: return starpu::read_tasks(file, draft_, has(Format::StarpuGraph));
            case Format::StarpuGraph: return starpu::read_graph(file, draft_, files_.size() == 1);
            case Format::ParsecProfile: return parsec::read_profile(file, draft_);
            case Format::ParsecGraph: return parsec_graphs().read(file);
            case Format::Otf2: return otf2::read(file.path(), draft_);
            case Format::Taskflow: return taskflow::read(file, draft_);
            case Format::Perfetto: return perfetto::read(file, draft_);
            case Format::Nsight: return nsight::read(file, draft_);
            default: return chrome::read(file, draft_);
        }
    }

    Draft draft_;
    FilesByFormat files_;
    std::optional<parsec::GraphReader> parsec_graphs_;
};

// Only StarPU, PaRSEC and PyTorch spread one trace over several files that we recognise.
bool belong_together(const FilesByFormat& files) {
    const auto all_between = [&](Format first, Format last) {
        return files.begin()->first >= first && files.rbegin()->first <= last;
    };
    if (all_between(Format::ParsecProfile, Format::ParsecGraph)) return true;
    const auto is_of_a_rank = [](const std::string& path) { return chrome::is_of_a_rank(InputFile(path).head()); };
    if (all_between(Format::Chrome, Format::Chrome) && std::ranges::all_of(files.begin()->second, is_of_a_rank))
        return true;
    const bool one_of_each =
        std::all_of(files.begin(), files.end(), [](const auto& f) { return f.second.size() == 1; });
    return one_of_each && (files.size() == 1 || all_between(Format::Paje, Format::StarpuGraph));
}

// A trace converted to another format, or kept compressed as well, often lies beside the producer's own files.
void keep_producers_files(FilesByFormat& files) {
    FilesByFormat usual;
    for (const auto& [format, paths] : files) {
        for (const std::string& path : paths) {
            const std::string name = fs::path(path).filename();
            const bool starpu =
                name.starts_with("paje.trace") || name.starts_with("tasks.rec") || name.starts_with("dag.dot");
            const bool parsec = files.contains(Format::ParsecProfile) &&
                                (format == Format::ParsecProfile || format == Format::ParsecGraph);
            if (parsec || (starpu && !usual.contains(format))) usual[format].push_back(path);
        }
    }
    if (!usual.empty()) files = std::move(usual);
}

[[noreturn]] void refuse_mixture(const std::string& directory, const FilesByFormat& files) {
    constexpr std::size_t kMaxListed = 5;
    std::vector<std::string> names;
    for (const auto& [format, paths] : files) {
        for (const std::string& path : paths) names.push_back(fs::path(path).filename());
    }
    const bool more = names.size() > kMaxListed;
    names.resize(std::min(names.size(), kMaxListed));
    throw InputError("{} holds several traces; name one of them: {}{}", directory, fmt::join(names, ", "),
                     more ? ", ..." : "");
}

Trace read_directory(const std::string& path, const ReadOptions& options) {
    Survey found = survey(path);
    FilesByFormat& files = found.traces;
    if (files.contains(Format::Native)) return native::read_trace(path, options.processes);
    if (files.empty() && !found.failures.empty()) throw InputError("{}", found.failures.front());
    if (files.empty())
        throw InputError("{} is not a trace: it holds no file of a known format; {}", path, kKnownFormats);
    if (!belong_together(files)) keep_producers_files(files);
    if (!belong_together(files)) refuse_mixture(path, files);
    Trace trace = ForeignReader(path, options, std::move(files)).read(nullptr);
    trace.unreadable_files.insert(trace.unreadable_files.end(), found.failures.begin(), found.failures.end());
    return trace;
}

// "run-0.dot" for "run-0.prof".
std::optional<std::string> graph_beside(const std::string& profile_path) {
    const std::size_t extension = profile_path.rfind(".prof");
    for (const char* ending : {".dot", ".dot.gz", ".dot.zst"}) {
        std::error_code error;
        std::string path = profile_path.substr(0, extension) + ending;
        if (extension != std::string::npos && fs::is_regular_file(path, error)) return path;
    }
    return std::nullopt;
}

}  // namespace

namespace {

Trace read_as_stored(const std::string& path, const ReadOptions& options) {
    std::error_code error;
    if (fs::is_directory(path, error)) return read_directory(path, options);
    if (path.ends_with(wire::kTraceFileExtension)) return native::read_trace(path);
    InputFile file(path);
    const Format format = recognise(file.head(), false);
    if (format == Format::Native) return native::read_trace(path);
    if (file.head().empty()) throw InputError("{} is not a trace: it is empty", path);
    if (format == Format::Unknown && (path.ends_with(".nsys-rep") || path.ends_with(".qdrep")))
        throw InputError("{} is in Nsight Systems' closed format; convert it with `nsys export --type sqlite`", path);
    if (format == Format::Unknown)
        throw InputError("{} is not a trace: its start is of no known format; {}", path, kKnownFormats);
    FilesByFormat files{{format, {path}}};
    if (const auto graph = format == Format::ParsecProfile ? graph_beside(path) : std::nullopt)
        files[Format::ParsecGraph] = {*graph};
    return ForeignReader(path, options, std::move(files)).read(&file);
}

}  // namespace

Trace read_trace(const std::string& path, const ReadOptions& options) {
    Trace trace = read_as_stored(path, options);
    for (Process& process : trace.processes) mask_credentials(process);
    return trace;
}

bool is_trace(const std::string& path) {
    std::error_code error;
    try {
        if (fs::is_directory(path, error)) return !survey(path).traces.empty();
        return fs::is_regular_file(path, error) && recognise(InputFile(path).head(), true) != Format::Unknown;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace taskscope::import
