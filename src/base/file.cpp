#include "base/file.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <filesystem>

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

std::vector<int> open_descriptors() {
    std::vector<int> descriptors;
    std::error_code without_proc;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", without_proc))
        descriptors.push_back(std::stoi(entry.path().filename()));
    return descriptors;
}

}  // namespace taskscope
