// The socket on which recorded processes hand over their pools. It lies in a directory that only the user can enter.
#pragma once

#include <filesystem>
#include <vector>

#include "base/file.hpp"
#include "launch/scratch_directory.hpp"

namespace taskscope::launch {

struct OfferedPool {
    int pid = 0;
    FileDescriptor memory;
    int error = 0;  // why there is none
};

class PoolListener {
public:
    PoolListener();  // throws InputError

    const std::filesystem::path& directory() const { return directory_.path(); }
    std::filesystem::path socket_path() const { return directory() / "pools"; }
    int fd() const { return socket_.get(); }

    // Never blocks.
    std::vector<OfferedPool> receive();

private:
    ScratchDirectory directory_;
    FileDescriptor socket_;
    std::vector<FileDescriptor> silent_links_;  // connected, but their message has not come yet
};

}  // namespace taskscope::launch
