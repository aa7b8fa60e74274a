#include "record/launch/trace_file.hpp"

#include <sys/sendfile.h>
#include <sys/stat.h>
#include <algorithm>

#include "base/error.hpp"
#include "record/launch/compression.hpp"

namespace taskscope::launch {
namespace {

// A process that calls exec keeps its id, and so has several files.
FileDescriptor create_file(const std::filesystem::path& directory, int pid, std::filesystem::path& path) {
    std::error_code reported_below;
    std::filesystem::create_directories(directory, reported_below);
    std::string host = host_name();
    std::replace(host.begin(), host.end(), '/', '_');
    for (int image = 1;; ++image) {
        const std::string suffix = image == 1 ? "" : fmt::format("-{}", image);
        path = directory / fmt::format("{}-{}{}{}", host, pid, suffix, wire::kTraceFileExtension);
        FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (file) return file;
        if (errno != EEXIST) throw InputError("cannot create {}: {}", path.string(), errno_text());
    }
}

}  // namespace

std::string host_name() {
    char name[256] = {};
    gethostname(name, sizeof name - 1);
    return name;
}

TraceFile::TraceFile(const std::filesystem::path& directory, int pid)
    : LauncherStream(frames_), file_(create_file(directory, pid, path_)), frames_(file_.get(), compress_frame) {}

void TraceFile::add_symbol(std::uint32_t name, const symbols::SourcePlace& function, const symbols::SourcePlace& site) {
    wire::RecordWriter writer = new_record(wire::RecordType::Symbol, name);
    for (const symbols::SourcePlace* place : {&function, &site}) {
        add_text(add_text(writer, place->function), place->file)
            .word(static_cast<wire::Word>(place->line))
            .word(place->outlined ? 1 : 0);
    }
    add(writer.words());
}

std::string TraceFile::restore_if_removed() const {
    struct stat status {};
    if (fstat(file_.get(), &status) != 0 || status.st_nlink != 0) return "";
    std::error_code reported_below;
    std::filesystem::create_directories(path_.parent_path(), reported_below);
    const FileDescriptor copy(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    off_t copied = 0;
    while (copy && copied < status.st_size &&
           sendfile(copy.get(), file_.get(), &copied, static_cast<std::size_t>(status.st_size)) > 0) {
    }
    return fmt::format(
        "{} was removed during the run; {}", path_.string(),
        copied == status.st_size ? "it has been written again" : "it cannot be written again: " + errno_text());
}

}  // namespace taskscope::launch
