// One recorded process: its pool, drained into its file.
#pragma once

#include <memory>

#include "drain/pool_drainer.hpp"
#include "launch/pool_listener.hpp"
#include "launch/trace_file.hpp"

namespace taskscope::launch {

struct RunContext {
    std::filesystem::path directory;
    std::vector<std::string> command;
    wire::ClockKind clock;
    Calibration start;
};

class Recording {
public:
    // Null if what was offered is not a pool. Throws InputError if the file cannot be created.
    static std::unique_ptr<Recording> start(const OfferedPool& offer, const RunContext& run);

    Recording(SharedMapping pool, int pid, const RunContext& run);

    int pid() const { return pid_; }
    int exit_fd() const { return exit_fd_.get(); }  // readable once the process is gone; -1 on old kernels
    bool process_is_gone() const;
    bool ran_exit_handlers() const { return pool().exit_tick.load() != 0; }

    std::size_t drain(drain::PoolDrainer::Depth depth);
    void finish(wire::Ending how, int status);
    // What went wrong with writing the file, or "".
    std::string write_failure();

private:
    wire::PoolHeader& pool() const { return *reinterpret_cast<wire::PoolHeader*>(mapping_.bytes().data()); }

    SharedMapping mapping_;
    int pid_;
    FileDescriptor exit_fd_;
    wire::ClockKind clock_;
    TraceFile file_;
    drain::PoolDrainer drainer_;
    std::uint64_t calibrated_at_ns_ = 0;
};

}  // namespace taskscope::launch
