// Feeds one thread's records to its builder.
#pragma once

#include "trace/import/native/metadata.hpp"
#include "trace/model/thread_script.hpp"

namespace taskscope::native {

// A record that is still in force where a piece begins: a thread's or a worker's begin, an open wait or region, a mark.
struct OpenRecord {
    wire::RecordType type;
    wire::Word argument;
    wire::Tick tick;
    std::vector<wire::Word> payload;
};

// The frames of a thread that are to be read.
struct StreamPart {
    std::uint32_t stream;
    std::span<const Frame> frames;
    std::vector<OpenRecord> prelude;
};

std::vector<StreamPart> whole_streams(const FrameFile& file);

// Maps the recorder's task ids to rows. Frame headers say how many tasks each frame creates, so all rows are known
// before any frame is decoded, and threads can be decoded at once.
class TaskNumbering {
public:
    explicit TaskNumbering(std::span<const StreamPart> parts);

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

// All of a file, or some pieces of it.
struct Stretch {
    std::vector<StreamPart> parts;
    // Records count from the first after this tick, up to the first after that one.
    std::optional<wire::Tick> after;
    std::optional<wire::Tick> until;
    Ns begin_ns = 0;
};

// Throws InputError if it would not fit in memory, or nothing in the file can be used.
Process read_stretch(const FrameFile& file, const std::string& path, Stretch stretch);

struct ThreadSource {
    const FrameFile& file;
    const std::string& path;
    const Metadata& metadata;
    const TaskNumbering& numbering;
    std::optional<wire::Tick> after;
    std::optional<wire::Tick> until;
};

struct DecodedThread {
    bool ended = false;
    std::uint64_t reported_losses = 0;
};

DecodedThread decode_thread(const ThreadSource& source, const StreamPart& part, ThreadBuilder& builder,
                            ThreadScript* script);
ThreadUsage read_usage(wire::FieldReader fields);

using wire::is_thread_stream;

}  // namespace taskscope::native
