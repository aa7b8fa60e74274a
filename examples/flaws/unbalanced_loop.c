/* Flaw: a triangular loop is cut into equal ranges, so the last thread gets the longest rows.
 * Mended: rows are handed out one by one, longest first. */
#include "work.h"

enum { kRows = 128 };

static void row(int index) { sleep_for(50.0 * index); }

int main(int argc, char** argv) {
    for (int sweep = 0; sweep < 4; sweep++) {
        if (is_mended(argc, argv)) {  // NOLINT(bugprone-branch-clone): the directives differ
#pragma omp parallel for schedule(dynamic)
            for (int i = kRows; i > 0; i--) row(i);
        } else {
#pragma omp parallel for schedule(static)
            for (int i = 1; i <= kRows; i++) row(i);
        }
    }
    return 0;
}
