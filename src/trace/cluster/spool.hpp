// Bytes that are appended once and read back later. Past a limit they go to a nameless file in $TMPDIR.
#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace taskscope::cluster {

class Spool {
public:
    explicit Spool(std::size_t memory_bytes) : memory_bytes_(memory_bytes) {}

    // Returns where the two now lie, one after the other. Throws InputError if the disk is full.
    std::size_t append(std::string_view head, std::string_view body);
    // Reads from within what one call appended.
    void read(std::size_t offset, void* buffer, std::size_t size) const;

private:
    void flush();

    std::size_t memory_bytes_;
    FileDescriptor file_;
    std::size_t flushed_bytes_ = 0;
    std::string tail_;
};

}  // namespace taskscope::cluster
