// One recorded process: its pool, drained into its file.
#pragma once

#include <memory>

#include "inproc/drain/pool_drainer.hpp"
#include "record/fold/team_folder.hpp"
#include "record/launch/job.hpp"
#include "record/launch/pool_listener.hpp"
#include "record/launch/recording_settings.hpp"
#include "record/launch/run_facts.hpp"
#include "record/launch/trace_file.hpp"
#include "record/live/name_resolver.hpp"
#include "record/live/tally.hpp"
#include "record/sampling/sample_stream.hpp"
#include "record/symbols/symbol_cache.hpp"

namespace taskscope::launch {

struct RunContext {
    std::filesystem::path directory;
    std::vector<std::string> command;
    wire::ClockKind clock;
    Calibration start;
    RecordingSettings settings;
    std::optional<Job> job;
    std::uint64_t clock_read_ps = 0;
    sampling::Sampler* sampler = nullptr;
    Properties facts;
    std::shared_ptr<symbols::SymbolCache> symbols = std::make_shared<symbols::SymbolCache>();
};

// Our view of a process's pool. Once it is gone the process stops recording, and does not wait for room.
struct AdoptedPool : wire::PoolMapping {
    // `fd` may be -1. Throws std::bad_alloc.
    AdoptedPool(int fd, std::size_t chunk_count);
    ~AdoptedPool();
    AdoptedPool(const AdoptedPool&) = delete;
    AdoptedPool& operator=(const AdoptedPool&) = delete;
};

class Recording {
public:
    // Null if what was offered is not a pool. Throws InputError if the file cannot be created.
    static std::unique_ptr<Recording> start(const OfferedPool& offer, const RunContext& run);

    Recording(std::unique_ptr<AdoptedPool> pool, int pid, const RunContext& run);

    int pid() const { return pid_; }
    int exit_fd() const { return exit_fd_.get(); }  // readable once the process is gone; -1 on old kernels
    bool process_is_gone() const;
    bool ran_exit_handlers() const { return pool().exit_tick.load() != 0; }

    std::size_t drain(drain::PoolDrainer::Depth depth);
    void finish(wire::Ending how, int status);
    // What went wrong with writing the file, or "".
    std::string write_failure();

private:
    static std::unique_ptr<Recording> without_pool(int pid, int error, const RunContext& run);

    wire::PoolHeader& pool() const { return mapping_->header(); }
    bool see_frame(const drain::Frame& frame);
    std::size_t drain_and_fold(drain::PoolDrainer::Depth depth);
    void apply_filter(std::span<const wire::Word> definitions);
    std::size_t drain_into_tally(drain::PoolDrainer::Depth depth);
    void add_statistics(wire::Tick now);
    void stop_at_cap();

    RecordingSettings settings_;
    std::unique_ptr<AdoptedPool> mapping_;
    std::shared_ptr<symbols::SymbolCache> symbols_;
    int pid_;
    FileDescriptor exit_fd_;
    wire::ClockKind clock_;
    TraceFile file_;
    drain::PoolDrainer drainer_;
    fold::TeamFolder folder_;
    std::uint64_t folding_cpu_ns_ = 0;
    Calibration first_;
    std::uint64_t calibrated_at_ns_ = 0;
    std::vector<wire::Word> definitions_;
    live::NameResolver names_;
    std::vector<wire::Word> filtered_out_;  // and not yet said in the file
    live::Tally tally_;
    std::optional<sampling::SampleStream> samples_;
    std::size_t resident_bytes_ = 0;
    bool capped_ = false;
    std::string note_;
};

}  // namespace taskscope::launch
