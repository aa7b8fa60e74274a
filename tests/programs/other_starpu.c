/* Stands in for a StarPU of another version, in which an interposed function has more arguments. */
#include <stdio.h>

void starpu_get_version(int* major, int* minor, int* release) {
    *major = 1;
    *minor = 9;
    *release = 0;
}

long _starpu_driver_start_job(long a, long b, long c, long d, long e, long f, long g) {
    return a + b + c + d + e + f + g;
}

int main(void) {
    printf("%ld\n", _starpu_driver_start_job(1, 2, 4, 8, 16, 32, 64));
    return 0;
}
