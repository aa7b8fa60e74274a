/* The shape of a conjugate gradient: three parallel loops and a serial step in each iteration. Main kernel: multiply.
 */
#include "suite.h"

enum { kIterations = 8, kBlocks = 8 };

static void multiply(double speedup) {
#pragma omp parallel for
    for (int block = 0; block < kBlocks; block++) sleep_for(6000 / speedup);
}

static double dot(void) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int block = 0; block < kBlocks; block++) {
        sleep_for(2000);
        sum += block;
    }
    return sum;
}

static void axpy(void) {
#pragma omp parallel for
    for (int block = 0; block < kBlocks; block++) sleep_for(3000);
}

int main(int argc, char** argv) {
    double residual = 0;
    for (int iteration = 0; iteration < kIterations; iteration++) {
        multiply(speedup_from(argc, argv));
        residual = dot();
        sleep_for(2000);
        axpy();
    }
    return residual > 0 ? 0 : 1;
}
