#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

static inline void check(int holds, const char* text, int line) {
    if (holds) return;
    dprintf(2, "line %d: %s\n", line, text);
    _Exit(1);
}

#define CHECK(condition) check((condition) ? 1 : 0, #condition, __LINE__)

#endif
