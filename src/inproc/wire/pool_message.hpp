// The message in which a host hands its pool to the launcher, with room for one descriptor.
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

    struct Content {
        unsigned char error = 0;  // the errno of a host that could not make a pool, and sends no descriptor
        char key[32] = {};        // shows that a process of another user is one of the command's
    } content;
    iovec body{&content, sizeof content};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{};
};

}  // namespace taskscope::wire
