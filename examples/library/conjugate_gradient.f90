! The solver of conjugate_gradient.c, in Fortran.
!
!     conjugate_gradient_fortran [POINTS_PER_SIDE]
program conjugate_gradient
  use, intrinsic :: iso_fortran_env, only: output_unit, real64
  use taskscope
  implicit none
  real(real64), allocatable, dimension(:, :) :: diagonal, inverse, x, r, z, p, q
  real(real64) :: rho, previous, step, residual
  integer :: n, iterations, updates
  character(16) :: argument
  type(taskscope_monitor_figures) :: figures

  n = 200
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) n
  ! Vectors have a border of zeros, so the stencil needs no tests.
  allocate (x(0:n + 1, 0:n + 1), source=0.0_real64)
  allocate (diagonal, inverse, r, z, p, q, source=x)
  updates = taskscope_monitor_named('vector updates')
  call taskscope_monitor_start(TASKSCOPE_MONITOR_ALL)

  call taskscope_monitor_start(TASKSCOPE_MONITOR_ASSEMBLY)
  diagonal(1:n, 1:n) = 4
  r(1:n, 1:n) = 1
  call taskscope_monitor_stop(TASKSCOPE_MONITOR_ASSEMBLY)

  call taskscope_monitor_start(TASKSCOPE_MONITOR_PRECONDITIONER_SETUP)
  inverse(1:n, 1:n) = 1/diagonal(1:n, 1:n)
  call taskscope_monitor_stop(TASKSCOPE_MONITOR_PRECONDITIONER_SETUP)

  call taskscope_monitor_start(TASKSCOPE_MONITOR_SOLVER)
  iterations = 0
  residual = 1
  previous = 1
  do while (residual > 1e-8_real64 .and. iterations < size(x))
    call precondition()
    rho = sum(r*z)
    p = z + rho/previous*p
    call multiply()
    call taskscope_monitor_start(updates)
    step = rho/sum(p*q)
    x = x + step*p
    r = r - step*q
    call taskscope_monitor_stop(updates)
    previous = rho
    residual = norm2(r)/n
    iterations = iterations + 1
    call taskscope_counter(taskscope_intern('residual'), residual)
  end do
  call taskscope_monitor_stop(TASKSCOPE_MONITOR_SOLVER)
  call taskscope_monitor_stop(TASKSCOPE_MONITOR_ALL)

  print '(i0, " iterations, residual ", es7.1)', iterations, residual
  if (taskscope_monitor_read(TASKSCOPE_MONITOR_MATVEC, TASKSCOPE_ALL_THREADS, figures) == 0) &
    print '(i0, " products of ", i0, " ns each")', figures%runs, figures%time_ns/figures%runs
  flush (output_unit)
  call taskscope_monitor_print(1)
  if (residual > 1e-8_real64) stop 1

contains

  subroutine multiply()
    call taskscope_monitor_start(TASKSCOPE_MONITOR_MATVEC)
    q(1:n, 1:n) = diagonal(1:n, 1:n)*p(1:n, 1:n) - p(0:n - 1, 1:n) - p(2:n + 1, 1:n) - p(1:n, 0:n - 1) - p(1:n, 2:n + 1)
    call taskscope_monitor_stop(TASKSCOPE_MONITOR_MATVEC)
  end subroutine

  subroutine precondition()
    integer :: i, j
    call taskscope_monitor_start(TASKSCOPE_MONITOR_PRECONDITIONER)
    do j = 1, n
      do i = 1, n
        z(i, j) = (r(i, j) + z(i - 1, j) + z(i, j - 1))*inverse(i, j)
      end do
    end do
    do j = n, 1, -1
      do i = n, 1, -1
        z(i, j) = z(i, j) + (z(i + 1, j) + z(i, j + 1))*inverse(i, j)
      end do
    end do
    call taskscope_monitor_stop(TASKSCOPE_MONITOR_PRECONDITIONER)
  end subroutine
end program
