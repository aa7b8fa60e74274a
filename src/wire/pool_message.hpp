// The message in which a host hands its pool to the launcher: one byte, and room for one descriptor.
// A host that cannot make a pool sends no descriptor, and the errno in the byte.
#pragma once

#include <sys/socket.h>

namespace taskscope::wire {

struct PoolMessage {
    PoolMessage() {
        header.msg_iov = &body;
        header.msg_iovlen = 1;
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }
    PoolMessage(const PoolMessage&) = delete;
    PoolMessage& operator=(const PoolMessage&) = delete;

    char byte = 0;
    iovec body{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{};
};

}  // namespace taskscope::wire
