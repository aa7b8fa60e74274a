// One process's file, and the launcher's own stream in it.
#pragma once

#include <filesystem>

#include "base/file.hpp"
#include "inproc/drain/launcher_stream.hpp"
#include "record/symbols/module_symbols.hpp"

namespace taskscope::launch {

using drain::Calibration;
using drain::ProcessEnding;

class TraceFile : public drain::LauncherStream {
public:
    // Never replaces a file. Throws InputError.
    TraceFile(const std::filesystem::path& directory, int pid);

    drain::FrameWriter& frames() { return frames_; }
    const std::filesystem::path& path() const { return path_; }

    void add_symbol(std::uint32_t name, const symbols::SourcePlace& function, const symbols::SourcePlace& site);
    // If somebody has removed the file meanwhile, writes it again and says so. Otherwise returns "".
    std::string restore_if_removed() const;

private:
    std::filesystem::path path_;
    FileDescriptor file_;
    drain::FrameWriter frames_;
};

std::string host_name();

}  // namespace taskscope::launch
