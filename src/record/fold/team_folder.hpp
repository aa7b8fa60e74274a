// Keeps a program of short parallel loops from filling the disk. It holds the threads' frames back until the next
// flush, and writes them with each row of short regions or loops replaced by its totals.
//
// Only afterwards is it known that a region was short and made no task or message. So this is done here, beside the
// program, alike for every runtime, and tools in the process still get each event.
#pragma once

#include "inproc/drain/frame_writer.hpp"
#include "record/fold/plan.hpp"

namespace taskscope::fold {

class TeamFolder {
public:
    TeamFolder(drain::FrameWriter& writer, wire::Tick run_began) : writer_(writer), run_began_(run_began) {}

    // Takes each frame of each thread.
    void add(const drain::Frame& frame);
    // Every record before that tick must have been added. `now` is after the last that was.
    void flush(wire::Tick complete_until, wire::Tick now, double ticks_per_ns);

    std::size_t held_bytes() const { return held_words_ * sizeof(wire::Word); }
    bool is_full() const { return held_bytes() > (std::size_t{4} << 20); }

private:
    struct Stream {
        explicit Stream(std::uint32_t id) : scan(id) {}

        std::vector<wire::Word> words;
        std::vector<Position> frame_ends;
        wire::StreamPosition begin{};  // of those words
        StreamScan scan;
    };

    void write(std::uint32_t id, const Stream& stream, std::span<const Replacement> replacements);
    void store(drain::Frame frame);
    void stop_watching();

    drain::FrameWriter& writer_;
    wire::Tick run_began_;
    std::map<std::uint32_t, Stream> streams_;
    std::map<std::uint32_t, std::uint64_t> words_saved_;  // by stream
    std::size_t held_words_ = 0;
    std::size_t other_words_ = 0;  // in this window, of frames that are not about teams
    wire::Codec codec_ = wire::Codec::Zstd;
    // A flood of tasks or regions passes straight through, unread.
    bool watching_ = true;
    wire::Tick watched_since_ = 0;
    wire::Tick last_flush_ = 0;
    std::uint64_t episodes_ = 0;
};

}  // namespace taskscope::fold
