taskscope_program(hybrid-shared hybrid.c taskscope_mpich OpenMP::OpenMP_C PkgConfig::openblas)

# The libraries that MPICH itself needs stay shared.
pkg_check_modules(mpich_archive REQUIRED mpich)
list(REMOVE_ITEM mpich_archive_STATIC_LIBRARIES mpich)
taskscope_program(hybrid-archives hybrid.c taskscope::static
    -l:libmpich.a ${mpich_archive_STATIC_LIBRARIES} -l:liblapacke.a -l:libopenblas.a -l:libgomp.a gfortran)
target_include_directories(${last_program} SYSTEM PRIVATE ${mpich_archive_INCLUDE_DIRS} ${openblas_INCLUDE_DIRS})
target_compile_options(${last_program} PRIVATE -fopenmp)
target_link_options(${last_program} PRIVATE LINKER:--strip-debug)

taskscope_program(openmp_constructs ../programs/openmp_constructs.cpp taskscope::static -l:libgomp.a)
target_compile_options(${last_program} PRIVATE -fopenmp)
