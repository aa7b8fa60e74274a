// The launcher's stream of a trace file: what the recorded threads cannot say of their own process.
#pragma once

#include <array>
#include <string_view>

#include "inproc/drain/frame_writer.hpp"
#include "inproc/wire/record_writer.hpp"

namespace taskscope::drain {

// The same moment on the recorder's clock and on CLOCK_MONOTONIC_RAW.
struct Calibration {
    wire::Tick tick = 0;
    std::uint64_t monotonic_ns = 0;

    static Calibration now(wire::ClockKind clock);
};

struct ProcessEnding {
    wire::Ending how = wire::Ending::Exited;
    int status = 0;  // the exit code or the signal; -1 if only the process's parent knows it
    wire::Tick tick = 0;
    std::uint64_t dropped_records = 0;
};

class LauncherStream {
public:
    explicit LauncherStream(FrameWriter& frames)
        : frames_(frames) {}  // NOLINT(*-member-init): untouched pages are free

    void add_begin(int pid, wire::Tick load_tick, bool forked);
    void add_calibration(const Calibration& pair);
    void add_property(std::string_view key, std::string_view value);
    // To be said before the last round of draining, which takes no core from a program that has ended.
    void add_drainer_time(std::uint64_t cpu_ns);
    void add_end(const ProcessEnding& ending);
    void add(std::span<const wire::Word> record);
    void flush();

    // What `write` adds is in the file only until something else is.
    template <typename Write>
    void provisionally(Write write) {
        flush();
        const std::uint64_t written_words = written_words_;
        const std::size_t size_bytes = frames_.size_bytes();
        write();
        flush();
        written_words_ = written_words;
        frames_.rewind(size_bytes);
    }

protected:
    // Room for four texts and a few numbers.
    wire::RecordWriter new_record(wire::RecordType type, wire::Word argument) {
        return {scratch_.data(), type, argument};
    }
    static wire::RecordWriter& add_text(wire::RecordWriter& writer, std::string_view text);

private:
    static constexpr std::size_t kMaxTextBytes = 16384;

    FrameWriter& frames_;
    std::uint64_t written_words_ = 0;
    std::size_t pending_words_ = 0;
    std::array<wire::Word, 8 + 4 * wire::text_words(kMaxTextBytes)> scratch_;
    std::array<wire::Word, wire::kMaxFrameWords> pending_;
};

}  // namespace taskscope::drain
