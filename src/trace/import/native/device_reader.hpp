// The GPU's part of a trace. Its records come late, and on any thread, so they are read before the threads are.
#pragma once

#include "inproc/wire/device_records.hpp"
#include "trace/device/device_work.hpp"
#include "trace/import/native/thread_decoder.hpp"

namespace taskscope::native {

class DeviceReader {
public:
    // If something ran on a GPU, it removes the streams of threads that have no part in that and no other records.
    DeviceReader(const FrameFile& file, const Metadata& metadata, Process& process, Stretch& stretch);

    bool used() const { return used_; }
    // Before the threads are decoded, and after. `threads` has a builder for each part of the stretch.
    void write_scripts(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads);
    void finish(ProcessBuilder& builder);
    // Null if it has none.
    ThreadScript* script_of(std::size_t thread) { return work_ ? work_->script_of(ThreadId(thread)) : nullptr; }

private:
    struct Host {
        std::uint32_t system_id = 0;
        bool main = false;
        bool has_other_records = false;
        Ns first_call_ns = 0;
    };

    bool lacks_end() const { return started_ && !ended_; }
    Host scan(const FrameFile& file, const Metadata& metadata, const StreamPart& part, Process& process);
    void add(const wire::DeviceActivity& record, const Metadata& metadata, Process& process);
    void choose_hosts(std::vector<Host> of_parts, const Process& process, Stretch& stretch);

    device::Log log_;
    std::vector<Host> hosts_;  // those of the parts, and then those without a stream
    std::vector<ThreadBuilder*> builders_;
    std::size_t part_count_ = 0;
    std::optional<device::DeviceWork> work_;
    bool used_ = false;
    bool started_ = false;
    bool ended_ = false;
};

}  // namespace taskscope::native
