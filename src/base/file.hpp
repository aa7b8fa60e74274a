// Owners of file descriptors and mappings.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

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

class SharedMapping {
public:
    SharedMapping() = default;
    // Maps the whole file for reading and writing; empty on failure.
    explicit SharedMapping(const FileDescriptor& file);
    // Zeros that belong to no file.
    explicit SharedMapping(std::size_t size);
    SharedMapping(SharedMapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    SharedMapping& operator=(SharedMapping&& other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    SharedMapping(const SharedMapping&) = delete;
    SharedMapping& operator=(const SharedMapping&) = delete;
    ~SharedMapping();

    std::span<std::byte> bytes() const { return bytes_; }

private:
    std::span<std::byte> bytes_;
};

}  // namespace taskscope
