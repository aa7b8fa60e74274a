#include "cli/answer_cache.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <fstream>
#include <sstream>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "cli/common.hpp"
#include "import/native/reader.hpp"
#include "wire/frame.hpp"

namespace taskscope::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSmallestTraceBytes = std::size_t{1} << 20;
constexpr std::chrono::milliseconds kShortestWait(300);
constexpr std::size_t kMaxEntries = 64;
constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

std::string contents_of(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

fs::path cache_directory() {
    const char* base = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    if (base != nullptr && *base == '/') return fs::path(base) / "taskscope";
    return home != nullptr && *home == '/' ? fs::path(home) / ".cache/taskscope" : fs::path();
}

std::string digest_of(const fs::path& path) {
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::vector<std::uint32_t> sums(file ? file.size_bytes() / kBlockBytes + 1 : 0);
    parallel_for(sums.size(), [&](std::size_t i) {
        thread_local std::vector<char> block(kBlockBytes);
        sums[i] = wire::crc32c(block.data(), file.read_at(i * kBlockBytes, block.data(), block.size()));
    });
    return {reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(std::uint32_t)};
}

// Empty for a trace that is small, or not ours.
std::string key_of(const fs::path& trace) {
    std::error_code error;
    std::vector<fs::path> files{trace};
    for (fs::directory_iterator entry(trace, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        files.push_back(entry->path());
    std::erase_if(files, [&](const fs::path& file) {
        return file.extension() != wire::kTraceFileExtension || !fs::is_regular_file(file, error);
    });
    std::sort(files.begin(), files.end());
    std::size_t bytes = 0;
    for (const fs::path& file : files) bytes += fs::file_size(file, error);
    if (bytes < kSmallestTraceBytes) return "";
    const Terminal terminal = Terminal::of(STDOUT_FILENO);
    std::string key = fmt::format(
        "{} {} {} {} {}", fs::last_write_time("/proc/self/exe", error).time_since_epoch().count(),
        fs::file_size("/proc/self/exe", error), terminal.colour, terminal.width, contents_of("/proc/self/cmdline"));
    for (const fs::path& file : files) key += file.string() + digest_of(file);
    return key;
}

void forget_oldest(const fs::path& directory) {
    std::error_code error;
    std::vector<std::pair<fs::file_time_type, fs::path>> entries;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        entries.emplace_back(entry->last_write_time(error), entry->path());
    std::sort(entries.rbegin(), entries.rend());
    for (std::size_t i = kMaxEntries; i < entries.size(); ++i) fs::remove(entries[i].second, error);
}

std::string checksum_line(std::string_view answer) {
    return fmt::format("{:08x}\n", wire::crc32c(answer.data(), answer.size()));
}

}  // namespace

AnswerCache::AnswerCache(const std::optional<std::string>& trace) {
    const fs::path directory = cache_directory();
    const std::string key = directory.empty() ? "" : key_of(trace ? *trace : native::newest_trace("."));
    if (!key.empty())
        entry_ = directory /
                 fmt::format("{:016x}{:08x}", std::hash<std::string>()(key), wire::crc32c(key.data(), key.size()));
}

bool AnswerCache::print_known() const {
    const std::string stored = entry_.empty() ? "" : contents_of(entry_);
    const std::string answer = stored.substr(stored.find('\n') + 1);
    if (!stored.starts_with(checksum_line(answer))) return false;
    print(answer);
    return true;
}

void AnswerCache::print_new(const std::string& answer) const {
    print(answer);
    if (entry_.empty() || std::chrono::steady_clock::now() - start_ < kShortestWait) return;
    std::error_code error;
    fs::create_directories(entry_.parent_path(), error);
    // It holds names and command lines of the user's.
    fs::permissions(entry_.parent_path(), fs::perms::owner_all, error);
    std::ofstream(entry_, std::ios::binary) << checksum_line(answer) << answer;
    forget_oldest(entry_.parent_path());
}

}  // namespace taskscope::cli
