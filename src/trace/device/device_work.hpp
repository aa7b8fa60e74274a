// Turns a log into a part of a process: streams become workers, operations tasks, and the host's calls their
// submissions and waits.
#pragma once

#include "trace/device/schedule.hpp"
#include "trace/model/process_builder.hpp"
#include "trace/model/thread_script.hpp"

namespace taskscope::device {

class DeviceWork {
public:
    struct Options {
        ThreadId main;
        Ns main_seen_until_ns = kNever;
        bool calls_are_regions = false;  // otherwise the importer has made them so
        // No runtime tells how the host's threads wait for one another.
        bool infers_hand_overs = true;
    };

    // The log must have been screened, and be in the process's own times, labels and threads.
    DeviceWork(Log log, ProcessBuilder& builder, const Options& options);

    // Null for a thread that has no part in it.
    ThreadScript* script_of(ThreadId thread);
    // Once the host's threads have been added.
    void add_streams();

private:
    TaskId task_of(OperationId id) const { return first_task_ + id.value; }
    void write_calls(const Options& options);
    void write_hand_overs(ThreadId main);
    void write_last_wait(const Options& options);
    void add_stream(const Lane& lane, std::uint32_t number);
    void fill_tables(ThreadId first_stream);

    Log log_;
    ProcessBuilder& builder_;
    Schedule schedule_;
    TaskId first_task_;
    std::map<ThreadId, ThreadScript> scripts_;
};

std::string name_of(const Lane& lane);

// For a runtime whose own workers stand for the devices, once `threads` have been fed: the operations become regions on
// their streams, and fields of the tasks that launched them.
void add_operations_to_tasks(const Log& log, ProcessBuilder& builder, std::span<ThreadBuilder* const> threads);

// Makes collectives of the NCCL kernels that several ranks ran together. The ranks must be on one clock.
void join_collectives(Trace& trace);

}  // namespace taskscope::device
