// How an importer makes a Process: describe it, feed each thread's events to that thread's builder, then finish.
#pragma once

#include <tsl/robin_map.h>
#include <deque>

#include "trace/model/thread_builder.hpp"

namespace taskscope {

class ProcessBuilder {
public:
    ProcessBuilder();

    // For the descriptive fields and the health; the tables are filled by `finish`.
    Process& process() { return process_; }

    void reserve_labels(std::size_t count) {
        process_.labels.reserve(count);
        label_ids_.reserve(count);
    }
    // None of these three may run while a thread builder is at work. Labels with one name are one label.
    LabelId add_label(Label label);
    TaskId add_tasks(std::size_t count) { return process_.tasks.add(count, TaskKind::Missing); }
    ThreadBuilder& add_thread();
    std::size_t thread_count() const { return threads_.size(); }
    // One that no worker has so far.
    std::uint32_t next_worker_id();

    // The process lasts until `end_ns`, or until its last event if that is later.
    Process finish(Ns end_ns);

private:
    void add_device_slots(ThreadBuilder& device);

    Process process_;
    std::deque<ThreadBuilder> threads_;
    // By the hash of the name.
    tsl::robin_map<std::uint32_t, LabelId, std::hash<std::uint32_t>, std::equal_to<>,
                   PageAllocator<std::pair<std::uint32_t, LabelId>>>
        label_ids_;
};

}  // namespace taskscope
