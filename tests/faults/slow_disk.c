/* Preloaded into taskscope, this makes each write of a frame take 30 ms. */
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

ssize_t pwritev(int descriptor, const void* parts, int count, off_t offset) {
    usleep(30000);
    return syscall(SYS_pwritev, descriptor, parts, count, offset, 0);
}
