/* Solves Poisson's equation on a square by conjugate gradients with a Gauss-Seidel preconditioner (SSOR), and monitors
 * each part of the solver. It prints its own figures; under `taskscope run`, the summary has them too.
 *
 *     conjugate_gradient [POINTS_PER_SIDE] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <taskscope/monitor.h>

/* Vectors have a border of zeros, so the stencil needs no tests. */
static int side;
static int stride;
static int length;

#define EACH_POINT(i)                     \
    for (int row = 1; row <= side; row++) \
        for (int(i) = row * stride + 1; (i) <= row * stride + side; (i)++)

static double dot(const double* x, const double* y) {
    double sum = 0;
    for (int i = 0; i < length; i++) sum += x[i] * y[i];
    return sum;
}

static void multiply(const double* diagonal, const double* x, double* y) {
    taskscope_monitor_start(TASKSCOPE_MONITOR_MATVEC);
    EACH_POINT(i) y[i] = diagonal[i] * x[i] - x[i - 1] - x[i + 1] - x[i - stride] - x[i + stride];
    taskscope_monitor_stop(TASKSCOPE_MONITOR_MATVEC);
}

static void precondition(const double* inverse, const double* r, double* z) {
    taskscope_monitor_start(TASKSCOPE_MONITOR_PRECONDITIONER);
    EACH_POINT(i) z[i] = (r[i] + z[i - 1] + z[i - stride]) * inverse[i];
    for (int i = length - stride - 1; i > stride; i--) z[i] += (z[i + 1] + z[i + stride]) * inverse[i];
    taskscope_monitor_stop(TASKSCOPE_MONITOR_PRECONDITIONER);
}

int main(int argc, char** argv) {
    side = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 200;
    if (side < 1 || side > 10000) return 2;
    stride = side + 2;
    length = stride * stride;
    double* diagonal = calloc(7 * (size_t)length, sizeof(double));
    if (diagonal == NULL) return 1;
    double* inverse = diagonal + length;
    double* x = inverse + length;
    double* r = x + length;
    double* z = r + length;
    double* p = z + length;
    double* q = p + length;
    const taskscope_monitor updates = taskscope_monitor_named("vector updates");
    taskscope_monitor_start(TASKSCOPE_MONITOR_ALL);

    taskscope_monitor_start(TASKSCOPE_MONITOR_ASSEMBLY);
    EACH_POINT(i) diagonal[i] = 4;
    EACH_POINT(i) r[i] = 1;
    taskscope_monitor_stop(TASKSCOPE_MONITOR_ASSEMBLY);

    taskscope_monitor_start(TASKSCOPE_MONITOR_PRECONDITIONER_SETUP);
    EACH_POINT(i) inverse[i] = 1 / diagonal[i];
    taskscope_monitor_stop(TASKSCOPE_MONITOR_PRECONDITIONER_SETUP);

    taskscope_monitor_start(TASKSCOPE_MONITOR_SOLVER);
    int iterations = 0;
    double residual = 1;
    for (double previous = INFINITY; residual > 1e-8 && iterations < length; iterations++) {
        precondition(inverse, r, z);
        const double rho = dot(r, z);
        for (int i = 0; i < length; i++) p[i] = z[i] + rho / previous * p[i];
        multiply(diagonal, p, q);
        taskscope_monitor_start(updates);
        const double step = rho / dot(p, q);
        for (int i = 0; i < length; i++) x[i] += step * p[i];
        for (int i = 0; i < length; i++) r[i] -= step * q[i];
        taskscope_monitor_stop(updates);
        previous = rho;
        residual = sqrt(dot(r, r)) / side;
        taskscope_counter(taskscope_intern("residual"), residual);
    }
    taskscope_monitor_stop(TASKSCOPE_MONITOR_SOLVER);
    taskscope_monitor_stop(TASKSCOPE_MONITOR_ALL);

    printf("%d iterations, residual %.1e\n", iterations, residual);
    if (fflush(stdout) == 0) taskscope_monitor_print(1);
    free(diagonal);
    return residual <= 1e-8 ? 0 : 1;
}
