taskscope_openmp_program(scaling scaling.c)
