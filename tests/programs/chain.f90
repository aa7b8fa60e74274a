! A chain of ten tasks.
module solver
contains
    subroutine advance(total)
        integer :: total
        !$omp task shared(total) depend(inout: total)
        total = total + 1
        !$omp end task
    end subroutine
end module

program chain
    use solver
    integer :: total = 0, step
    !$omp parallel
    !$omp single
    do step = 1, 10
        call advance(total)
    end do
    !$omp end single
    !$omp end parallel
    print '(i0)', total
end program
