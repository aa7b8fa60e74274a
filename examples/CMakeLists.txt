if(OpenMP_C_FOUND AND openblas_FOUND)
    taskscope_program(cholesky cholesky.c OpenMP::OpenMP_C PkgConfig::openblas)
    taskscope_program(flaws/threaded_blas flaws/threaded_blas.c OpenMP::OpenMP_C PkgConfig::openblas)
endif()

if(OpenMP_C_FOUND)
    foreach(name
            flaws/blocked_in_tasks flaws/page_faults
            flaws/critical_path flaws/lock_contention flaws/needless_waits flaws/outliers flaws/oversubscription flaws/serial_section
            flaws/slow_submission flaws/slow_worker flaws/tiny_tasks flaws/unbalanced_loop
            flaws/fine_schedule flaws/team_of_one flaws/tiny_regions
            suite/cholesky suite/conjugate_gradient suite/lu suite/phases suite/tree suite/wavefront)
        taskscope_openmp_program(${name} ${name}.c)
    endforeach()
endif()

foreach(name
        flaws/starpu_exposed_transfers flaws/starpu_late_critical_tasks flaws/starpu_needless_waits
        flaws/starpu_pinned_tasks flaws/starpu_slow_callbacks flaws/starpu_slow_submission suite/starpu_cholesky)
    taskscope_starpu_program(${name} ${name}.c)
endforeach()

taskscope_add_folders(*)
