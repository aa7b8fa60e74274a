#include "record/sampling/python_frames.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <sstream>

#include "base/file.hpp"

namespace taskscope::sampling {
namespace {

constexpr std::string_view kPythonPrefix = " py::";

std::string list_path(int pid) { return fmt::format("/tmp/perf-{}.map", pid); }

// Anybody may have put something under that name.
std::string read_list(int pid, std::size_t from, std::size_t most_bytes) {
    const FileDescriptor file(open(list_path(pid).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        file.size_bytes() <= from)
        return "";
    std::string text(std::min(file.size_bytes() - from, most_bytes), '\0');
    text.resize(file.read_at(from, text.data(), text.size()));
    return text;
}

}  // namespace

const PythonFunction* PythonFrames::known_at(std::uint64_t address) const {
    auto stub = stubs_.upper_bound(address);
    if (stub == stubs_.begin()) return nullptr;
    --stub;
    return address - stub->first < stub->second.size ? &stub->second.function : nullptr;
}

// "7f04 b py::Solver.step:/src/solver.py"
const PythonFunction* PythonFrames::at(int pid, std::uint64_t address) {
    if (const PythonFunction* known = known_at(address)) return known;
    std::string added = read_list(pid, read_bytes_, std::size_t{16} << 20);
    added.resize(added.rfind('\n') + 1);
    read_bytes_ += added.size();
    std::istringstream lines(added);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        std::uint64_t begin = 0;
        std::uint64_t size = 0;
        std::string rest;
        if (!std::getline(words >> std::hex >> begin >> size, rest) || !rest.starts_with(kPythonPrefix)) continue;
        rest.erase(0, kPythonPrefix.size());
        const std::size_t colon = rest.find(':');
        if (colon != std::string::npos) stubs_[begin] = {size, {rest.substr(0, colon), rest.substr(colon + 1)}};
    }
    return known_at(address);
}

void PythonFrames::remove_list(int pid) {
    constexpr std::size_t kEnoughBytes = 64;
    if (read_list(pid, 0, kEnoughBytes).find(kPythonPrefix) != std::string::npos) unlink(list_path(pid).c_str());
}

}  // namespace taskscope::sampling
