#include "trace/cluster/spool.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <cstring>

#include "base/error.hpp"

namespace taskscope::cluster {
namespace {

// Once there is a file, only enough is held back to make its writes large.
constexpr std::size_t kWriteBytes = std::size_t{1} << 20;

std::string scratch_directory() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

[[noreturn]] void fail(std::string_view verb) {
    throw InputError("cannot {} a scratch file in {}: {}; set TMPDIR to a disk with room", verb, scratch_directory(),
                     errno_text());
}

}  // namespace

std::size_t Spool::append(std::string_view head, std::string_view body) {
    const std::size_t offset = flushed_bytes_ + tail_.size();
    tail_.append(head).append(body);
    if (tail_.size() > (file_ ? kWriteBytes : memory_bytes_)) flush();
    return offset;
}

void Spool::flush() {
    if (!file_) {
        std::string path = scratch_directory() + "/taskscope-XXXXXX";
        file_ = FileDescriptor(mkostemp(path.data(), O_CLOEXEC));
        if (!file_) fail("create");
        unlink(path.c_str());
    }
    for (std::string_view rest = tail_; !rest.empty();) {
        const ssize_t written = write(file_.get(), rest.data(), rest.size());
        if (written < 0 && errno != EINTR) fail("write");
        rest.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
    }
    flushed_bytes_ += tail_.size();
    tail_.clear();
}

void Spool::read(std::size_t offset, void* buffer, std::size_t size) const {
    if (size == 0) return;
    if (offset >= flushed_bytes_) {
        std::memcpy(buffer, tail_.data() + (offset - flushed_bytes_), size);
    } else if (file_.read_at(offset, buffer, size) != size) {
        fail("read");
    }
}

}  // namespace taskscope::cluster
