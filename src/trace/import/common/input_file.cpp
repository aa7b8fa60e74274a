#include "trace/import/common/input_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <filesystem>
#include <functional>
#include <vector>

#include "base/error.hpp"

namespace taskscope::import {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{1} << 20;

class FunctionSource : public ByteSource {
public:
    explicit FunctionSource(std::function<std::size_t(std::span<char>)> read) : read_(std::move(read)) {}
    std::size_t read(std::span<char> room) override { return read_(room); }

private:
    std::function<std::size_t(std::span<char>)> read_;
};

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_) throw InputError("cannot read {}: {}", path_, errno_text());
    auto raw = std::make_unique<FunctionSource>([this](std::span<char> room) {
        ssize_t count = 0;
        while ((count = ::read(file_.get(), room.data(), room.size())) < 0) {
            if (errno != EINTR) throw InputError("cannot read {}: {}", path_, errno_text());
        }
        const auto bytes = static_cast<std::size_t>(count);
        file_bytes_read_ += bytes;
        if (progress_) progress_->add(bytes);
        return bytes;
    });
    bytes_ = std::make_unique<Lookahead>(decoded(std::move(raw), path_), kHeadBytes);
}

std::size_t InputFile::read(std::span<char> room) {
    if (!progress_) progress_.emplace("reading " + path_, file_.size_bytes()).add(file_bytes_read_);
    const std::size_t count = bytes_->read(room);
    if (count == 0) progress_.reset();
    return count;
}

FileDescriptor InputFile::seekable() {
    std::string start(std::min<std::size_t>(head().size(), 64), '\0');
    start.resize(file_.read_at(0, start.data(), start.size()));
    if (!start.empty() && head().starts_with(start)) return std::move(file_);

    std::string name = std::filesystem::temp_directory_path() / "taskscope-XXXXXX";
    FileDescriptor copy(mkostemp(name.data(), O_CLOEXEC));
    if (!copy) throw InputError("cannot unpack {} into {}: {}", path_, name, errno_text());
    unlink(name.c_str());
    std::vector<char> buffer(kHeadBytes);
    while (const std::size_t count = read(buffer)) {
        if (write(copy.get(), buffer.data(), count) != static_cast<ssize_t>(count))
            throw InputError("cannot unpack {} into {}: there is no room", path_, name);
    }
    return copy;
}

}  // namespace taskscope::import
