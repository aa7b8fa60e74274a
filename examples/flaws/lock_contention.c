/* Flaw: each task formats its result while it holds the lock of the output.
 * Mended: it takes the lock only to append the finished text. */
#include "work.h"

enum { kTasks = 100 };

static int lines;

static void solve(void) { sleep_for(2000); }
static void format_result(void) { sleep_for(3000); }

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < kTasks; i++) {
#pragma omp task
        {
            solve();
            if (mended) format_result();
#pragma omp critical
            {
                if (!mended) format_result();
                lines++;
            }
        }
    }
    return lines == kTasks ? 0 : 1;
}
