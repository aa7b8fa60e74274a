// One process's file, and the launcher's own stream in it: what only an outsider can know of the process.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "drain/frame_writer.hpp"
#include "symbols/module_symbols.hpp"

namespace taskscope::launch {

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

class TraceFile {
public:
    // Never replaces a file. Throws InputError.
    TraceFile(const std::filesystem::path& directory, int pid);

    drain::FrameWriter& frames() { return frames_; }
    const std::filesystem::path& path() const { return path_; }

    void add_begin(int pid, wire::Tick load_tick, bool forked);
    void add_calibration(const Calibration& pair);
    void add_property(std::string_view key, std::string_view value);
    void add_symbol(std::uint32_t name, const symbols::SourcePlace& function, const symbols::SourcePlace& site);
    void add_end(const ProcessEnding& ending);
    void flush();

private:
    void add(std::span<const wire::Word> record);

    std::filesystem::path path_;
    FileDescriptor file_;
    drain::FrameWriter frames_;
    std::vector<wire::Word> scratch_;
    std::vector<wire::Word> pending_;
    std::uint64_t written_words_ = 0;
};

std::string host_name();

}  // namespace taskscope::launch
