taskscope_openmp_program(loops loops.c)
