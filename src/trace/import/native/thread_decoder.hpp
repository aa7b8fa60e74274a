// Feeds one thread's records to its builder.
#pragma once

#include "trace/import/native/metadata.hpp"

namespace taskscope::native {

// Maps the recorder's task ids to rows. Frame headers say how many tasks each frame creates, so all rows are known
// before any frame is decoded, and threads can be decoded at once.
class TaskNumbering {
public:
    explicit TaskNumbering(const FrameFile& file);

    std::size_t task_count() const { return task_count_; }

    // None for a task whose submission is in no frame.
    TaskId operator()(std::uint64_t id) const {
        const auto after = std::upper_bound(runs_.begin(), runs_.end(), id,
                                            [](std::uint64_t i, const Run& run) { return i < run.first_id; });
        if (after == runs_.begin()) return {};
        const Run& run = *(after - 1);
        return id - run.first_id < run.count ? run.first_row + (id - run.first_id) : TaskId();
    }

private:
    struct Run {
        std::uint64_t first_id;
        std::uint64_t count;
        TaskId first_row;
    };

    std::vector<Run> runs_;
    std::size_t task_count_ = 0;
};

struct ThreadSource {
    const FrameFile& file;
    const std::string& path;
    const Metadata& metadata;
    const TaskNumbering& numbering;
};

struct DecodedThread {
    bool ended = false;
    std::uint64_t reported_losses = 0;
};

DecodedThread decode_thread(const ThreadSource& source, std::uint32_t stream, ThreadBuilder& builder);

using wire::is_thread_stream;

}  // namespace taskscope::native
