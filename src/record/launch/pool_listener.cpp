#include "record/launch/pool_listener.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <cstring>
#include <random>

#include "base/error.hpp"
#include "inproc/wire/pool_message.hpp"

namespace taskscope::launch {
namespace {

enum class Reception { NotYet, Done };

ucred peer_of(const FileDescriptor& link) {
    ucred peer{0, static_cast<uid_t>(-1), 0};
    socklen_t size = sizeof peer;
    getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

Reception receive_pool(const FileDescriptor& link, const std::string& key, std::vector<OfferedPool>& pools) {
    wire::PoolMessage message;
    const ssize_t size = recvmsg(link.get(), &message.header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return Reception::NotYet;
    if (size <= 0) return Reception::Done;
    const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
    int fd = -1;
    if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    const int error = (message.header.msg_flags & MSG_CTRUNC) != 0 ? EMFILE : message.content.error;
    OfferedPool offer{peer_of(link).pid, FileDescriptor(fd), error};
    if (key.empty() || peer_of(link).uid == geteuid() ||
        key == std::string_view(message.content.key, sizeof message.content.key))
        pools.push_back(std::move(offer));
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
    if (geteuid() != 0) return;
    std::random_device random;
    key_ = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
    chmod(socket_path().c_str(), 0666);
    chmod(directory().c_str(), 0711);
}

void PoolListener::stop() {
    socket_ = FileDescriptor();
    silent_links_.clear();
}

std::vector<OfferedPool> PoolListener::receive() {
    while (FileDescriptor link{accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC)}) silent_links_.push_back(std::move(link));
    std::vector<OfferedPool> pools;
    std::erase_if(silent_links_,
                  [&](const FileDescriptor& link) { return receive_pool(link, key_, pools) == Reception::Done; });
    constexpr std::size_t kMostSilentLinks = 256;
    if (!key_.empty() && silent_links_.size() > kMostSilentLinks)
        std::erase_if(silent_links_, [](const FileDescriptor& link) { return peer_of(link).uid != geteuid(); });
    return pools;
}

}  // namespace taskscope::launch
