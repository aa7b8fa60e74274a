/* Flaw: each task takes a fresh buffer from the system, and so pays for every page that it touches.
 * Mended: each worker keeps one. */
#include <stdlib.h>
#include <sys/mman.h>

#include "work.h"

enum { kTasks = 200, kBytes = 4 << 20, kPageBytes = 4096 };

static char* new_buffer(void) {
    char* buffer = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED) abort();
    madvise(buffer, kBytes, MADV_NOHUGEPAGE);
    return buffer;
}

static void assemble(int mended) {
#pragma omp task
    {
        static __thread char* kept;
        if (mended && kept == NULL) kept = new_buffer();
        char* buffer = mended ? kept : new_buffer();
        for (int at = 0; at < kBytes; at += kPageBytes) ((volatile char*)buffer)[at] = 1;
        for (volatile int step = 0; step < 500000; step = step + 1) {
        }
        if (!mended) munmap(buffer, kBytes);
    }
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < kTasks; i++) assemble(mended);
    return 0;
}
