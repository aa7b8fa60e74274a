// While a job records, its directory holds a roster:  .job-ID/began/RANK  and  .job-ID/running/RANK.
#include "record/launch/trace_directory.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A rank of a short program may end before another has begun.
constexpr auto kWaitForLateRanks = 2s;

std::string numbered(const std::string& stem, int attempt) {
    return attempt == 1 ? stem + ".taskscope" : fmt::format("{}-{}.taskscope", stem, attempt);
}

fs::path beside(const std::string& requested, int attempt) {
    return fmt::format("{}-{}", requested.substr(0, requested.find_last_not_of('/') + 1), attempt);
}

fs::path create_new(const std::string& program) {
    const std::string stem = fmt::format("{}-{:%Y%m%d-%H%M%S}", fs::path(program).filename().string().substr(0, 100),
                                         fmt::localtime(std::time(nullptr)));
    for (int attempt = 1;; ++attempt) {
        fs::path path = numbered(stem, attempt);
        if (mkdir(path.c_str(), 0777) == 0) return path;
        if (errno != EEXIST)
            throw InputError("cannot create the trace {} here: {}; name another place with -o", path.string(),
                             errno_text());
    }
}

bool is_taken(const fs::path& path) {
    std::error_code error;
    return fs::exists(path, error) && (!fs::is_directory(path, error) || !fs::is_empty(path, error));
}

void make_writable_directory(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) throw InputError("cannot create the trace {}: {}", path.string(), error.message());
    if (access(path.c_str(), W_OK | X_OK) != 0) throw InputError("cannot write in {}: {}", path.string(), errno_text());
}

// False if it exists.
bool create_mark(const fs::path& path) {
    for (;;) {
        mkdir(path.parent_path().c_str(), 0777);
        if (FileDescriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) return true;
        if (errno == EEXIST) return false;
        // A rank that took itself for the last may just have removed the folder.
        if (errno != ENOENT || access(path.parent_path().parent_path().c_str(), W_OK) != 0)
            throw InputError("cannot create {}: {}", path.string(), errno_text());
    }
}

template <typename Predicate>
int count_entries(const fs::path& directory, Predicate counts) {
    int count = 0;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        count += counts(entry->path().filename().string()) ? 1 : 0;
    return count;
}

}  // namespace

TraceDirectory::TraceDirectory(const std::string& requested, const std::string& program, std::optional<Job> job)
    : job_(job && job->size != 1 ? std::move(job) : std::nullopt), path_(requested) {
    if (requested.empty() && !job_) {
        path_ = create_new(program);
    } else if (requested.empty()) {
        int attempt = 0;
        do {
            path_ = numbered("job-" + job_->id, ++attempt);
        } while (join(*job_) != Claim::Joined);
    } else if (job_ && job_->guessed) {
        // A wrong guess must not keep a rank from starting, since the others would wait for it for ever.
        for (int attempt = 2; join(*job_) != Claim::Joined; ++attempt) path_ = beside(requested, attempt);
    } else if (job_) {
        const Claim claim = join(*job_);
        if (claim == Claim::SameRank)
            throw InputError("{} already holds rank {} of this job, and a trace is never overwritten", requested,
                             job_->rank);
        if (claim == Claim::OtherJob) {
            throw InputError(
                "{} already exists and is not this job's; a trace is never overwritten, so remove it or choose another "
                "name",
                requested);
        }
    } else {
        take_alone(requested);
    }
    if (!requested.empty() && path_ != requested)
        note_ = fmt::format("{} was taken, so the trace is in {}", requested, path_.string());
}

// Another `run` that is writing there at this moment may be a rank of the same job, under a launcher that leaves no
// sign of itself. Neither a guess that mixes two runs nor a refusal will do.
void TraceDirectory::take_alone(const std::string& requested) {
    for (int attempt = 2;; path_ = beside(requested, attempt++)) {
        if (!is_taken(path_)) make_writable_directory(path_);
        lock_ = FileDescriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (lock_ && flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) continue;
        if (!is_taken(path_)) return;
        if (path_ == requested)
            throw InputError("{} already exists, and a trace is never overwritten; remove it or choose another name",
                             requested);
    }
}

// The roster is the first thing that any rank creates, so a directory that has content and lacks it is another's.
TraceDirectory::Claim TraceDirectory::join(const Job& job) const {
    const fs::path own = roster(job);
    std::error_code error;
    if (is_taken(path_) && !fs::exists(own, error)) return Claim::OtherJob;
    make_writable_directory(path_);
    if (mkdir(own.c_str(), 0777) == 0 &&
        count_entries(path_, [](const std::string& name) { return name.starts_with(".job-"); }) > 1) {
        // Two jobs found it empty at the same moment.
        fs::remove_all(own, error);
        return Claim::OtherJob;
    }
    const std::string rank = std::to_string(job.rank);
    if (fs::exists(own / "began" / rank, error) || !create_mark(own / "running" / rank)) return Claim::SameRank;
    create_mark(own / "began" / rank);
    return Claim::Joined;
}

// Only one rank can succeed in removing `running`.
bool TraceDirectory::finish() const {
    if (!job_) return true;
    const fs::path own = roster(*job_);
    unlink((own / "running" / std::to_string(job_->rank)).c_str());
    std::error_code error;
    const auto deadline = std::chrono::steady_clock::now() + kWaitForLateRanks;
    const auto all_began = [&] {
        return count_entries(own / "began", [](const std::string& /*name*/) { return true; }) >= job_->size.value_or(0);
    };
    while (fs::is_empty(own / "running", error) && !all_began() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(20ms);
    if (!fs::is_empty(own / "running", error)) return false;
    // Counted first: a rank that begins after the removal still needs the roster. Without a size, it stays.
    const bool complete = job_->size && all_began();
    if (rmdir((own / "running").c_str()) != 0) return false;
    if (complete) fs::remove_all(own, error);
    return true;
}

void TraceDirectory::abandon() const {
    if (finish()) rmdir(path_.c_str());
}

}  // namespace taskscope::launch
