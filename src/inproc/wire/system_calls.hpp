// System calls for which glibc 2.28 has no function, or the kernel headers of its time no number.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace taskscope::wire {

// Calls since Linux 5.1 have the same number on every architecture. An older kernel answers ENOSYS.
inline constexpr long kPidfdOpen = 434;
inline constexpr long kCloseRange = 436;

inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace taskscope::wire
