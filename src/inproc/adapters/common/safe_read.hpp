#pragma once

#include <sys/uio.h>
#include <unistd.h>
#include <cerrno>

namespace taskscope::adapters {

// False where the address is not readable. It costs a system call.
inline bool read_safely(const void* address, void* copy, std::size_t size) {
    const int saved_errno = errno;
    const iovec to{copy, size};
    const iovec from{const_cast<void*>(address), size};
    const bool whole = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == static_cast<ssize_t>(size);
    errno = saved_errno;
    return whole;
}

}  // namespace taskscope::adapters
