// An owner of a file descriptor.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace taskscope {

class FileDescriptor {
public:
    FileDescriptor() = default;
    explicit FileDescriptor(int fd) : fd_(fd) {}
    FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    FileDescriptor(const FileDescriptor&) = delete;
    FileDescriptor& operator=(const FileDescriptor&) = delete;
    ~FileDescriptor();

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

    std::size_t size_bytes() const;
    // Returns how many bytes there were, which is fewer than asked only at the end of the file or on an error.
    std::size_t read_at(std::size_t offset, void* buffer, std::size_t size) const;

private:
    int fd_ = -1;
};

// Those of this process. One of them may have been closed since.
std::vector<int> open_descriptors();

}  // namespace taskscope
