/* The programs on which predictions are checked. Each takes one optional argument: how many times faster its main
 * kernel is to run. Their tasks sleep, so that any number of workers can really run at once. */
#ifndef EXAMPLES_SUITE_H
#define EXAMPLES_SUITE_H

#include <stdlib.h>

#include "work.h"

static inline double speedup_from(int argc, char** argv) {
    const double factor = argc > 1 ? strtod(argv[1], NULL) : 1;
    return factor > 0 ? factor : 1;
}

#endif
