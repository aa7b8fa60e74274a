foreach(family IN LISTS TASKSCOPE_MPI_FAMILIES)
    taskscope_program(waits-${family} waits.c taskscope_${family})
endforeach()
