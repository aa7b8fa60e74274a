// Where an export goes, and what it may replace there.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace taskscope::cli {

class ExportTarget {
public:
    enum class Shape : std::uint8_t { Stream, File, Directory };

    // `path` is "-" for standard output. Throws unless `format` can go there and no trace is at risk.
    ExportTarget(std::string path, Shape shape, const std::string& format, const std::optional<std::string>& trace);

    // `produce` creates the file or directory at the path that it is given. If it fails, nothing changes.
    void write(const std::function<void(const std::filesystem::path&)>& produce) const;

private:
    std::string path_;
    bool is_stream_;  // a pipe or a device, which cannot be replaced
};

}  // namespace taskscope::cli
