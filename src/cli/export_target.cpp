#include "cli/export_target.hpp"

#include <fstream>

#include "inproc/wire/frame.hpp"
#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"
#include "present/export/common/staging.hpp"
#include "trace/import/dispatch/formats.hpp"

namespace taskscope::cli {
namespace {

namespace fs = std::filesystem;

bool is_stream(const std::string& path) {
    std::error_code ignored;
    return path == "-" || path == "/dev/stdout" || path.starts_with("/dev/fd/") || fs::is_other(path, ignored);
}

std::string head_of(const fs::path& file) {
    std::string head(256, '\0');
    head.resize(std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
    return head;
}

bool is_signed(const fs::path& file) { return head_of(file).find(exporting::kSignature) != std::string::npos; }

bool is_earlier_export(const fs::path& directory, const std::string& format) {
    if (format != "starvz") return is_signed(directory / (format == "otf2" ? "traces.otf2" : "about.csv"));
    // StarVZ removes the others once it has read them.
    const auto is_ours = [&](const char* name) { return !fs::exists(directory / name) || is_signed(directory / name); };
    return is_signed(directory / "paje.trace") && is_ours("tasks.rec") && is_ours("dag.dot");
}

// We cannot read Perfetto's traces, but can tell one by its name and first field.
bool is_perfetto_trace(const fs::path& file) {
    const fs::path extension = file.extension();
    return (extension == ".pftrace" || extension == ".perfetto-trace" || extension == ".pb") &&
           head_of(file).starts_with('\n');
}

bool holds_recording(const fs::path& directory) {
    std::error_code ignored;
    const fs::directory_iterator entries(directory, ignored);
    return std::any_of(begin(entries), end(entries), [](const fs::directory_entry& entry) {
        return entry.path().extension() == wire::kTraceFileExtension;
    });
}

// A directory of StarPU's or PaRSEC's files is often the user's working directory, so new files may go there.
void protect_source(const fs::path& target, const fs::path& source) {
    std::error_code ignored;
    const bool read_with_it = fs::is_directory(source, ignored) &&
                              fs::equivalent(target.parent_path(), source, ignored) &&
                              fs::is_regular_file(target, ignored) && import::is_trace(target);
    if (read_with_it || fs::equivalent(target, source, ignored) ||
        (source.extension() == ".otf2" && fs::equivalent(target, source.parent_path(), ignored)))
        throw InputError("{} is the trace that is being read, and a trace is never overwritten", target.string());
}

bool is_part_of_otf2(const fs::path& file) {
    std::error_code ignored;
    const auto has_anchor = [&](fs::path stem) { return fs::exists(stem += ".otf2", ignored); };
    return has_anchor(file.parent_path()) ||
           (file.extension() == ".def" && has_anchor(fs::path(file).replace_extension()));
}

void protect_traces(const fs::path& target, ExportTarget::Shape shape, const std::string& format) {
    if (target.extension() == wire::kTraceFileExtension)
        throw InputError("{} is the name of a trace file, and a trace is never overwritten", target.string());
    std::error_code error;
    if (!fs::exists(target, error)) return;
    if (fs::is_directory(target, error) && (holds_recording(target) || shape != ExportTarget::Shape::Directory))
        throw InputError("cannot write {}: it is {}", target.string(),
                         holds_recording(target) ? "a trace, and a trace is never overwritten" : "a directory");
    if (shape == ExportTarget::Shape::Directory) {
        if (!fs::is_directory(target, error))
            throw InputError("cannot write {}: it is a file, and --format {} writes a directory", target.string(),
                             format);
        if (fs::is_empty(target, error) || is_earlier_export(target, format)) return;
        throw InputError("{} is neither empty nor an earlier export as {}, and is left as it is", target.string(),
                         format);
    }
    if (is_part_of_otf2(target) || (!is_signed(target) && (import::is_trace(target) || is_perfetto_trace(target))))
        throw InputError("{} is a trace, and a trace is never overwritten", target.string());
}

}  // namespace

ExportTarget::ExportTarget(std::string path, Shape shape, const std::string& format,
                           const std::optional<std::string>& trace)
    : path_(std::move(path)), is_stream_(is_stream(path_)) {
    if (path_.empty()) throw UsageError("-o needs a name");
    if (is_stream_ && shape != Shape::Stream) {
        throw UsageError("--format {} writes a {}; name it with -o", format,
                         shape == Shape::File ? "file" : "directory");
    }
    if (is_stream_) return;
    std::error_code error;
    const fs::path target = fs::is_symlink(path_, error) ? fs::weakly_canonical(path_, error) : fs::path(path_);
    if (trace) protect_source(fs::absolute(target), fs::absolute(*trace));
    protect_traces(target, shape, format);
}

void ExportTarget::write(const std::function<void(const fs::path&)>& produce) const {
    const std::string name = path_ == "-" ? "to standard output" : path_;
    try {
        if (is_stream_) return produce(path_);
        const exporting::Staging staging(path_);
        produce(staging.path());
        staging.publish();
    } catch (const exporting::WriteFailure& failure) {
        throw InputError("cannot write {}: {}", name, failure.what());
    } catch (const fs::filesystem_error& failure) {
        throw InputError("cannot write {}: {}", name, failure.code().message());
    }
}

}  // namespace taskscope::cli
