#include "present/views/source_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <algorithm>
#include <set>
#include <sstream>

#include "base/file.hpp"
#include "base/text.hpp"

namespace taskscope::views {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostBytes = std::size_t{8} << 20;
constexpr std::size_t kMostEntries = 200'000;

bool is_source(const fs::path& path) {
    constexpr std::string_view kEndings =
        " .c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .inl .ipp .tcc .cu .cuh .hip .cl .f .for .f77 .f90 .f95 .f03 .f08 "
        ".jdf .py .pyx .rs .jl .s ";
    const std::string ending = lower_case(path.extension().string());
    return !ending.empty() && !contains(ending, " ") && contains(kEndings, " " + ending + " ");
}

}  // namespace

SourceFiles::SourceFiles(const std::vector<std::string>& roots) {
    std::error_code error;
    for (const std::string& root : roots) {
        if (!fs::is_directory(root, error)) throw UsageError("--source-root {} is no directory", root);
        roots_.push_back(fs::canonical(root));
    }
    if (fs::path here = fs::canonical(".", error); !error) roots_.push_back(std::move(here));
    for (const fs::path& root : roots_) indexes_.emplace_back([root] { return index_of(root); });
}

// Level by level, so that in a huge tree it is the deepest files that go unseen.
SourceFiles::Index SourceFiles::index_of(const fs::path& root) {
    Index index;
    std::size_t entries = 0;
    for (std::deque<fs::path> pending{root}; !pending.empty() && entries < kMostEntries; pending.pop_front()) {
        std::error_code error;
        for (fs::directory_iterator entry(pending.front(), error);
             !error && entry != fs::directory_iterator() && ++entries < kMostEntries; entry.increment(error)) {
            std::error_code ignored;
            const std::string name = entry->path().filename();
            if (!entry->is_symlink(ignored) && entry->is_directory(ignored)) {
                if (!name.starts_with('.')) pending.push_back(entry->path());
            } else if (is_source(name)) {
                index.emplace(name, entry->path());
            }
        }
    }
    return index;
}

Available<SourceFiles::File> SourceFiles::read_at(const fs::path& path, const std::string& name) const {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    const auto root = std::ranges::find_if(roots_, [&](const fs::path& own) {
        return std::mismatch(own.begin(), own.end(), real.begin(), real.end()).first == own.end();
    });
    if (error || root == roots_.end() || !is_source(real))
        return Unavailable{fmt::format("{} is no source file under the current directory or a --source-root", name)};
    const FileDescriptor file(open(real.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0)
        return Unavailable{fmt::format("{} cannot be read: {}", name, errno_text())};
    if (!S_ISREG(status.st_mode) || file.size_bytes() > kMostBytes)
        return Unavailable{fmt::format("{} is no regular file of at most {}", name, format_bytes(kMostBytes))};
    std::string text(file.size_bytes(), '\0');
    text.resize(file.read_at(0, text.data(), text.size()));
    File found{real.lexically_relative(*root)};
    std::istringstream stream(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text);
    for (std::string line; std::getline(stream, line);)
        found.lines.push_back(line.substr(0, line.find_last_not_of('\r') + 1));
    return found;
}

Available<SourceFiles::File> SourceFiles::read(const std::string& name) const {
    if (fs::path(name).is_absolute()) return read_at(name, name);
    for (const Lazy<Index>& index : indexes_) {
        std::set<fs::path> matches;
        const auto [first, last] = index().equal_range(fs::path(name).filename());
        for (auto entry = first; entry != last; ++entry) {
            std::error_code error;
            if (entry->second.string().ends_with("/" + name))
                matches.insert(fs::weakly_canonical(entry->second, error));
        }
        if (matches.empty()) continue;
        Available<File> file = read_at(*matches.begin(), name);
        const auto is_a_copy = [&](const fs::path& other) {
            const Available<File> copy = read_at(other, name);
            return copy && copy->lines == file->lines;
        };
        if (!file || std::all_of(std::next(matches.begin()), matches.end(), is_a_copy)) return file;
        return Unavailable{fmt::format("{} files are called {}; name the right one's directory with --source-root",
                                       matches.size(), name)};
    }
    return Unavailable{
        fmt::format("no source file {} lies under the current directory; name its directory with --source-root", name)};
}

}  // namespace taskscope::views
