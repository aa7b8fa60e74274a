// The socket on which recorded processes hand over their pools. It lies in a directory that only the user can enter;
// but root's processes may become other users, so those are let in if they show a key from their environment.
#pragma once

#include <filesystem>
#include <vector>

#include "base/file.hpp"
#include "record/launch/scratch_directory.hpp"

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
    const std::string& key() const { return key_; }  // empty unless we are root
    int fd() const { return socket_.get(); }

    // Never blocks.
    std::vector<OfferedPool> receive();
    // Processes that come later record nothing.
    void stop();

private:
    ScratchDirectory directory_;
    std::string key_;
    FileDescriptor socket_;
    std::vector<FileDescriptor> silent_links_;  // connected, but their message has not come yet
};

}  // namespace taskscope::launch
