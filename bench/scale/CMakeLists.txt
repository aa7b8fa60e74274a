taskscope_program(shapes shapes.c OpenMP::OpenMP_C taskscope_recorder)
