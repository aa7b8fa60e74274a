// A file or pipe, read once from start to end, as if it had never been compressed.
#pragma once

#include <optional>

#include "base/file.hpp"
#include "base/progress.hpp"
#include "trace/import/common/byte_source.hpp"

namespace taskscope::import {

class InputFile {
public:
    explicit InputFile(std::string path);  // throws InputError

    const std::string& path() const { return path_; }
    // The first MiB, until `read` is called.
    std::string_view head() const { return bytes_->head(); }

    // Fills some of `room`; returns 0 only at the end. Shows progress until then.
    std::size_t read(std::span<char> room);
    bool cut_short() const { return bytes_->cut_short(); }

    // For formats that are read by offset: the file itself if that will do, or else a temporary copy.
    FileDescriptor seekable();

private:
    std::string path_;
    FileDescriptor file_;
    std::size_t file_bytes_read_ = 0;
    std::optional<Progress> progress_;
    std::unique_ptr<Lookahead> bytes_;
};

}  // namespace taskscope::import
