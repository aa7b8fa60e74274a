// The socket on which recorded processes hand over their pools. It lies in a directory that only the user can enter.
#pragma once

#include <filesystem>
#include <vector>

#include "base/file.hpp"

namespace taskscope::launch {

struct OfferedPool {
    int pid = 0;
    FileDescriptor memory;
};

class PoolListener {
public:
    PoolListener();  // throws InputError
    ~PoolListener();
    PoolListener(const PoolListener&) = delete;
    PoolListener& operator=(const PoolListener&) = delete;

    const std::filesystem::path& directory() const { return directory_; }
    std::filesystem::path socket_path() const { return directory_ / "pools"; }
    int fd() const { return socket_.get(); }

    // Never blocks.
    std::vector<OfferedPool> receive();

private:
    std::filesystem::path directory_;
    FileDescriptor socket_;
    std::vector<FileDescriptor> silent_links_;  // connected, but their message has not come yet
};

}  // namespace taskscope::launch
