#include "cli/answer_cache.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <fstream>
#include <sstream>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "inproc/wire/frame.hpp"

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

// None if it is not ours.
std::vector<fs::path> files_of(const fs::path& trace) {
    std::error_code error;
    std::vector<fs::path> files{trace};
    for (fs::directory_iterator entry(trace, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        files.push_back(entry->path());
    std::erase_if(files, [&](const fs::path& file) {
        return file.extension() != wire::kTraceFileExtension || !fs::is_regular_file(file, error);
    });
    std::sort(files.begin(), files.end());
    return files;
}

// Empty if the traces are small, or one is not ours.
std::string content_key(const std::vector<std::string>& traces) {
    std::vector<fs::path> files;
    std::string key;
    for (const std::string& trace : traces) {
        const std::vector<fs::path> own = files_of(trace);
        if (own.empty()) return "";
        files.insert(files.end(), own.begin(), own.end());
        key += trace + '\0';
    }
    std::error_code error;
    std::size_t bytes = 0;
    for (const fs::path& file : files) bytes += fs::file_size(file, error);
    if (bytes < kSmallestTraceBytes) return "";
    for (const fs::path& file : files) key += file.string() + digest_of(file);
    return key;
}

std::vector<std::string> own_question(const std::string& last_trace) {
    std::vector<std::string> words;
    std::istringstream line(contents_of("/proc/self/cmdline"));
    for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
    if (!words.empty()) words.erase(words.begin());
    if (!words.empty() && words.back() == last_trace) words.pop_back();
    return words;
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

AnswerCache::AnswerCache(const std::vector<std::string>& traces, const std::vector<std::string>& question,
                         const Terminal& terminal) {
    const fs::path directory = cache_directory();
    std::string key = directory.empty() || question.empty() ? "" : content_key(traces);
    if (key.empty()) return;
    std::error_code error;
    key += fmt::format("{} {} {} {}", fs::last_write_time("/proc/self/exe", error).time_since_epoch().count(),
                       fs::file_size("/proc/self/exe", error), terminal.colour, terminal.width);
    for (const std::string& word : question) key += '\0' + word;
    entry_ =
        directory / fmt::format("{:016x}{:08x}", std::hash<std::string>()(key), wire::crc32c(key.data(), key.size()));
}

AnswerCache::AnswerCache(const std::vector<std::string>& traces)
    : AnswerCache(traces, own_question(traces.back()), Terminal::of(STDOUT_FILENO)) {}

// An entry is a checksum of the rest, a line with the status and the warnings' size, the warnings, and the text.
std::optional<int> AnswerCache::print_known() const {
    const std::string stored = entry_.empty() ? "" : contents_of(entry_);
    const std::string_view body = std::string_view(stored).substr(stored.find('\n') + 1);
    if (!stored.starts_with(checksum_line(body))) return std::nullopt;
    const std::string_view head = body.substr(0, body.find('\n') + 1);
    int status = 0;
    std::size_t warning_bytes = 0;
    if (!(std::istringstream(std::string(head)) >> status >> warning_bytes) ||
        warning_bytes > body.size() - head.size())
        return std::nullopt;
    fmt::print(stderr, "{}", body.substr(head.size(), warning_bytes));
    print(std::string(body.substr(head.size() + warning_bytes)));
    return status;
}

void AnswerCache::keep(const Answer& answer) const {
    if (entry_.empty() || std::chrono::steady_clock::now() - start_ < kShortestWait) return;
    std::error_code error;
    fs::create_directories(entry_.parent_path(), error);
    // It holds names and command lines of the user's.
    fs::permissions(entry_.parent_path(), fs::perms::owner_all, error);
    const std::string body =
        fmt::format("{} {}\n{}{}", answer.status, answer.warnings.size(), answer.warnings, answer.text);
    std::ofstream(entry_, std::ios::binary) << checksum_line(body) << body;
    forget_oldest(entry_.parent_path());
}

int AnswerCache::print_new(const Answer& answer) const {
    print(answer.text);
    keep(answer);
    return answer.status;
}

}  // namespace taskscope::cli
