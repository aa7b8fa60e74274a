// Follows what the next operation of each stream must wait for: its *tail*.
#pragma once

#include <map>
#include <set>

#include "trace/device/schedule.hpp"

namespace taskscope::device {

class StreamOrder {
public:
    StreamOrder(const Log& log, const Schedule& schedule);

    // With what the legacy stream implies.
    Operations tail_of(const StreamKey& stream) const;
    // The same, for something that is put into the stream, and so takes part in that order.
    const Operations& enter(const StreamKey& stream);
    void set_tail(const StreamKey& stream, Operations tail);

    void record(const Activity& event);
    // Null if it was never recorded, or the trace does not tell when.
    const Operations* recording_of(const Activity& wait) const;
    void make_wait(const Activity& wait, StreamWaits& counts);

    // Keeps the last of each lane, which follows the others.
    void reduce(Operations& operations) const;

private:
    struct Stream {
        Operations tail;
        bool blocking = false;
        bool has_work = false;
    };
    struct Context {
        std::optional<std::uint32_t> legacy;
        std::set<std::uint32_t> used;  // blocking streams, since the legacy stream was last entered
    };
    struct Recording {
        StreamKey stream;
        Operations tail;
    };

    bool has_work(const StreamKey& stream) const;

    const Schedule& schedule_;
    std::map<StreamKey, Stream> streams_;
    std::map<std::uint32_t, Context> contexts_;
    std::map<std::uint64_t, Recording> recordings_;
};

}  // namespace taskscope::device
