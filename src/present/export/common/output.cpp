#include "present/export/common/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "present/export/common/staging.hpp"

namespace taskscope::exporting {

Output::Output(const std::filesystem::path& path)
    : file_(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (!file_) throw WriteFailure(errno_text());
}

void Output::flush() {
    for (std::size_t done = 0; done < buffer_.size();) {
        throw_if_interrupted();
        const ssize_t count = ::write(file_.get(), buffer_.data() + done, buffer_.size() - done);
        if (count < 0 && errno != EINTR) throw WriteFailure(errno_text());
        done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    }
    buffer_.clear();
}

// A network file system reports a full disk only when a descriptor of the file is closed.
void Output::finish() {
    flush();
    if (close(dup(file_.get())) != 0) throw WriteFailure(errno_text());
}

}  // namespace taskscope::exporting
