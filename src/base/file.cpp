#include "base/file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>

namespace taskscope {

FileDescriptor::~FileDescriptor() {
    if (fd_ >= 0) close(fd_);
}

std::size_t FileDescriptor::size_bytes() const {
    struct stat status {};
    return fstat(fd_, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
}

std::size_t FileDescriptor::read_at(std::size_t offset, void* buffer, std::size_t size) const {
    std::size_t done = 0;
    while (done < size) {
        const ssize_t count =
            pread(fd_, static_cast<char*>(buffer) + done, size - done, static_cast<off_t>(offset + done));
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) break;
        done += static_cast<std::size_t>(count);
    }
    return done;
}

SharedMapping::SharedMapping(const FileDescriptor& file) {
    const std::size_t size = file.size_bytes();
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory != MAP_FAILED) bytes_ = {static_cast<std::byte*>(memory), size};
}

SharedMapping::SharedMapping(std::size_t size) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) bytes_ = {static_cast<std::byte*>(memory), size};
}

SharedMapping::~SharedMapping() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace taskscope
