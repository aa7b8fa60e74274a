// Writes the samples of one process into its file.
#pragma once

#include "inproc/drain/frame_writer.hpp"
#include "record/sampling/code_table.hpp"
#include "record/sampling/sampler.hpp"

namespace taskscope::sampling {

class SampleStream {
public:
    // With no process, it takes the samples of all.
    SampleStream(Sampler& sampler, std::optional<int> pid, drain::FrameWriter& frames);

    // While profiling has never been on, only the latest samples are kept, and none is written.
    void set_paused(bool paused) { paused_ = paused; }
    bool paused() const { return paused_; }
    // Does nothing until a frame's worth of time has passed.
    void write_if_due();
    // Takes the last samples, or only those from before an exec. Later calls do nothing.
    void stop(bool replaced = false);
    Ns take_cost_ns() { return pid_ ? sampler_.take_cost_ns(*pid_) : 0; }
    // About what `stop` and `finish` would add.
    std::size_t closing_bytes() const;
    // Names the code. Samples are of no use without that, which is left out if the file would grow past the limit.
    void finish(symbols::SymbolCache& symbols, std::size_t limit_bytes = SIZE_MAX);

private:
    void write(Batch batch, std::span<const Interval> losses = {});
    void write_record(wire::ExtensionKind kind, std::string_view bytes, Interval covered);

    Sampler& sampler_;
    std::optional<int> pid_;
    drain::FrameWriter& frames_;
    CodeTable code_;
    Ns began_ns_;
    Ns written_ns_;
    std::uint64_t written_words_ = 0;
    bool stopped_ = false;
    bool paused_ = false;
};

}  // namespace taskscope::sampling
