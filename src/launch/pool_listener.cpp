#include "launch/pool_listener.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <cstring>

#include "base/error.hpp"
#include "wire/pool_message.hpp"

namespace taskscope::launch {
namespace {

enum class Reception { NotYet, Done };

Reception receive_pool(const FileDescriptor& link, std::vector<OfferedPool>& pools) {
    wire::PoolMessage message;
    const ssize_t size = recvmsg(link.get(), &message.header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return Reception::NotYet;
    if (size != 1) return Reception::Done;
    const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    int fd = -1;
    if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    const int error = (message.header.msg_flags & MSG_CTRUNC) != 0 ? EMFILE : static_cast<unsigned char>(message.byte);
    ucred peer{};
    socklen_t peer_size = sizeof peer;
    getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
    pools.push_back({peer.pid, FileDescriptor(fd), error});
    return Reception::Done;
}

}  // namespace

PoolListener::PoolListener() : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    socket_path().string().copy(address.sun_path, sizeof address.sun_path - 1);
    if (bind(fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || listen(fd(), SOMAXCONN) != 0) {
        throw InputError("cannot listen on {}: {}", socket_path().string(), errno_text());
    }
}

std::vector<OfferedPool> PoolListener::receive() {
    while (FileDescriptor link{accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC)}) silent_links_.push_back(std::move(link));
    std::vector<OfferedPool> pools;
    std::erase_if(silent_links_,
                  [&](const FileDescriptor& link) { return receive_pool(link, pools) == Reception::Done; });
    return pools;
}

}  // namespace taskscope::launch
