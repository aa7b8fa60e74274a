#include "record/launch/record.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "record/launch/installation.hpp"
#include "record/launch/process_facts.hpp"
#include "record/launch/program_survey.hpp"
#include "record/launch/recording.hpp"
#include "record/launch/spool_directory.hpp"
#include "record/launch/trace_directory.hpp"

namespace taskscope::launch {
namespace {

using Depth = drain::PoolDrainer::Depth;

constexpr std::uint64_t kFlushPeriodNs = 250'000'000;  // the most that is lost if we are killed
constexpr int kShortestPauseMs = 2;
constexpr int kLongestPauseMs = 64;
constexpr std::size_t kChunksPerRound = 8;

class Session {
public:
    Session(const RunContext& run, PoolListener& listener, Child& child)
        : run_(run), listener_(listener), child_(child) {
        if (run.sampler != nullptr) run.sampler->follow(child.pid());
    }

    // Whatever goes wrong with us, the program runs to its end, and we wait for that.
    ExitStatus follow() {
        try {
            return record_until_end();
        } catch (const std::exception& error) {
            const auto abandoned = running_.size();
            running_.clear();
            listener_.stop();
            const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
            failures_.push_back(fmt::format("the recording of {} stopped early: {}", count_of(abandoned, "process"),
                                            memory ? "taskscope ran out of memory" : error.what()));
            return child_.wait();
        }
    }

    std::vector<std::string> failures() const { return failures_; }

private:
    ExitStatus record_until_end() {
        std::optional<ExitStatus> status;
        while (!status) {
            sleep_until_needed();
            if (run_.sampler != nullptr) run_.sampler->collect();
            // In this order, whatever a process did before it ended is seen no later than its end.
            status = child_.poll();
            adopt_new_pools();
            finish_ended(status);
            drain_running();
        }
        if (!recorded_anything_) write_silent_run(*status);
        return *status;
    }

    void sleep_until_needed() const {
        std::vector<pollfd> events{{child_.event_fd(), POLLIN, 0}, {listener_.fd(), POLLIN, 0}};
        for (const auto& recording : running_) {
            if (recording->pid() != child_.pid()) events.push_back({recording->exit_fd(), POLLIN, 0});
        }
        if (run_.sampler != nullptr) run_.sampler->add_wakers(events);
        poll(events.data(), events.size(), pause_ms_);
    }

    void adopt_new_pools() {
        for (const OfferedPool& offer : listener_.receive()) {
            finish_if([&](const Recording& old) { return old.pid() == offer.pid; },
                      [](Recording& old) {
                          old.finish(old.ran_exit_handlers() ? wire::Ending::Exited : wire::Ending::Replaced, -1);
                      });
            try {
                if (auto recording = Recording::start(offer, run_)) running_.push_back(std::move(recording));
                recorded_anything_ = recorded_anything_ || !running_.empty();
            } catch (const InputError& error) {
                failures_.emplace_back(error.what());
            } catch (const std::bad_alloc&) {
                failures_.push_back(fmt::format("process {} was not recorded: taskscope ran out of memory", offer.pid));
            }
            pause_ms_ = kShortestPauseMs;
        }
    }

    void finish_ended(const std::optional<ExitStatus>& child_status) {
        finish_if([&](const Recording& r) { return child_status || (r.pid() != child_.pid() && r.process_is_gone()); },
                  [&](Recording& recording) {
                      if (child_status && recording.pid() == child_.pid()) {
                          recording.finish(ending_of(*child_status), child_status->number);
                      } else if (recording.ran_exit_handlers()) {
                          recording.finish(wire::Ending::Exited, -1);
                      } else {
                          recording.finish(
                              recording.process_is_gone() ? wire::Ending::Vanished : wire::Ending::StillRunning, -1);
                      }
                  });
    }

    template <typename Predicate, typename Finish>
    void finish_if(Predicate ended, Finish finish) {
        std::erase_if(running_, [&](const std::unique_ptr<Recording>& recording) {
            if (!ended(*recording)) return false;
            finish(*recording);
            if (std::string failure = recording->write_failure(); !failure.empty())
                failures_.push_back(std::move(failure));
            return true;
        });
    }

    // Every wake-up takes a core from the program, so the pause adapts to how fast chunks fill.
    void drain_running() {
        const std::uint64_t now_ns = wire::monotonic_ns();
        const bool flush = now_ns - flushed_at_ns_ >= kFlushPeriodNs;
        if (flush) flushed_at_ns_ = now_ns;
        std::size_t chunks = 0;
        for (const auto& recording : running_) chunks += recording->drain(flush ? Depth::Committed : Depth::Sealed);
        if (chunks > kChunksPerRound) pause_ms_ = std::max(pause_ms_ / 4, kShortestPauseMs);
        if (chunks < kChunksPerRound / 2) pause_ms_ = std::min(pause_ms_ * 2, kLongestPauseMs);
    }

    static wire::Ending ending_of(const ExitStatus& status) {
        return status.signalled ? wire::Ending::Signalled : wire::Ending::Exited;
    }

    void write_silent_run(const ExitStatus& status) {
        const Calibration end = Calibration::now(run_.clock);
        try {
            TraceFile file(run_.directory, child_.pid());
            file.add_begin(child_.pid(), run_.start.tick, false);
            add_process_facts(file, child_.pid(), run_.command, run_.job);
            for (const auto& [key, value] : run_.facts) file.add_property(key, value);
            file.add_calibration(run_.start);
            file.add_calibration(end);
            for (const std::string& reason : explain_silence(find_program(run_.command.front())))
                file.add_property("warning", reason);
            file.add_end({ending_of(status), status.number, end.tick, 0});
            file.flush();
            if (run_.sampler != nullptr)
                sampling::SampleStream(*run_.sampler, std::nullopt, file.frames()).finish(*run_.symbols);
        } catch (const std::runtime_error& error) {
            failures_.emplace_back(error.what());
        }
    }

    const RunContext& run_;
    PoolListener& listener_;
    Child& child_;
    std::vector<std::unique_ptr<Recording>> running_;
    std::vector<std::string> failures_;
    bool recorded_anything_ = false;
    int pause_ms_ = kShortestPauseMs;
    std::uint64_t flushed_at_ns_ = wire::monotonic_ns();
};

// What the summary's estimate of our overhead rests on. The quickest of a few tries is the undisturbed one.
std::uint64_t clock_read_ps(wire::ClockKind clock) {
    constexpr int kReads = 1000;
    std::uint64_t least_ns = UINT64_MAX;
    for (int attempt = 0; attempt < 5; ++attempt) {
        const std::uint64_t begin_ns = wire::monotonic_ns();
        for (int i = 0; i < kReads; ++i) asm volatile("" : : "r"(wire::read_clock(clock)));
        least_ns = std::min(least_ns, wire::monotonic_ns() - begin_ns);
    }
    return least_ns * 1000 / kReads;
}

// Folding takes and frees the same megabytes at each flush, and page faults would take a core from the program.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

// Each recorded process takes two descriptors. The child is already running, and keeps the user's limit.
void allow_many_open_files() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

// Naming its frames changes how Python runs, so it is asked to only where they would be used.
void start_sampling(std::optional<sampling::Sampler>& sampler, bool stacks, std::vector<std::string>& environment) {
    const bool asks_python = stacks && std::getenv(sampling::kPythonVariable) == nullptr;
    if (sampler.emplace(stacks, asks_python).method() == wire::SamplingMethod::Events && asks_python)
        environment.push_back(fmt::format("{}=1", sampling::kPythonVariable));
}

}  // namespace

RecordedRun record(const std::vector<std::string>& command, const std::string& output, int stdout_fd,
                   const RecordOptions& options) {
    const std::string program = find_program(command.front());
    PoolListener listener;
    std::vector<std::string> environment = recording_environment(listener, program, options.settings);
    options.settings.apply_to(environment);
    std::optional<SpoolDirectory> spool;
    if (!options.spool.empty()) spool.emplace(options.spool);
    const std::optional<Job> job = options.joins_job ? launcher_job(command) : std::nullopt;
    if (job && options.settings.probe)
        throw UsageError("--probe needs the machine to itself; leave it out under a launcher");
    const Properties facts = facts_of_run(program, options.settings, !job || job->rank == 0);
    const TraceDirectory trace(output, command.front(), job);
    std::optional<sampling::Sampler> sampler;
    if (options.settings.sampling) start_sampling(sampler, options.settings.stacks, environment);
    const wire::ClockKind clock = wire::best_clock();
    const RunContext run{spool ? spool->path() : trace.path(),
                         command,
                         clock,
                         Calibration::now(clock),
                         options.settings,
                         trace.job(),
                         clock_read_ps(clock),
                         sampler ? &*sampler : nullptr,
                         facts};
    try {
        // While the child object lives, a launcher that ends the job cannot interrupt the move.
        Child child(command, environment, stdout_fd);
        allow_many_open_files();
        keep_freed_memory();
        if (options.lets_go_of_streams) Child::let_go_of_streams();
        Session session(run, listener, child);
        RecordedRun recorded{trace.path(), session.follow(), session.failures()};
        if (!trace.note().empty()) recorded.failures.push_back(trace.note());
        for (std::string& failure : spool ? spool->move_to(trace.path()) : std::vector<std::string>())
            recorded.failures.push_back(std::move(failure));
        recorded.last_of_job = trace.finish();
        return recorded;
    } catch (const CannotRun&) {
        trace.abandon();
        throw;
    }
}

}  // namespace taskscope::launch
