# The cases compile it with the MPIs of their cluster. This is for the warnings and for clang-tidy.
taskscope_program(exchange exchange.c taskscope_openmpi)
