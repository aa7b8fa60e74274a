! Calls BLAS and LAPACK through their Fortran entry points, and prints the bits of every result.
program blas_calls
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  implicit none
  integer, parameter :: m = 12, n = 7, k = 5
  real(real64) :: a(m, m), b(m, m), c(m, m), tau(m), work(1024)
  complex(real64) :: x(m, m), y(m, m), z(m, m)
  real(real32) :: s(m)
  integer :: i, j, info, pivots(m)
  real(real64), external :: ddot, dznrm2
  real(real32), external :: sdot
  complex(real64), external :: zdotc
  complex(real32), external :: cdotu
  integer, external :: idamax

  a = reshape([((1.0_real64/(i + j) + merge(2, 0, i == j), i=1, m), j=1, m)], [m, m])
  b = sin(a)
  c = 0
  x = cmplx(a, b, real64)
  y = conjg(x)
  z = 0
  s = real(b(:, 1), real32)

  print '(*(z17))', ddot(m, a, 1, b, 1), dznrm2(m, x, 1), zdotc(m, x, 1, y, 1)
  print '(*(z17))', sdot(m, s, 1, s, 1), cdotu(m, cmplx(x(:, 1), kind=real32), 1, cmplx(y(:, 2), kind=real32), 1), idamax(m, b, 1)
  call daxpy(m, 0.5_real64, a, 1, c, 1)
  call dgemv('Transposed', m, n, 1.5_real64, a, m, b, 1, 1.0_real64, c, 1)
  call dgbmv('N', m, n, 2, 1, 1.5_real64, a, m, b, 1, 1.0_real64, c, 1)
  call dgemm('No', 'Transposed', m, n, k, 1.5_real64, a, m, b, m, 0.5_real64, c, m)
  call dtrsm('Left', 'Lower', 'No', 'Non-unit', m, n, 2.0_real64, a, m, c, m)
  call dtrmm('right', 'Lower', 'No', 'Non-unit', m, n, 2.0_real64, a, m, c, m)
  call dsyrk('Upper', 'No', n, k, 1.0_real64, b, m, 1.0_real64, c, m)
  call zgemm('C', 'N', m, n, k, (1.0_real64, 2.0_real64), x, m, y, m, (0.0_real64, 0.0_real64), z, m)
  call show(c)
  call show(real(z) + aimag(z))

  c = a
  call dpotrf('Lower', m, c, m, info)
  call show(c)
  c = a
  call dgesv(m, k, c, m, pivots, b, m, info)
  call show(b)
  call dgeqrf(m, n, a, m, tau, work, -1, info)
  call dgeqrf(m, n, a, m, tau, work, size(work), info)
  call dormqr('Left', 'Transposed', m, k, n, a, m, tau, b, m, work, size(work), info)
  call show(b)

contains

  subroutine show(matrix)
    real(real64), intent(in) :: matrix(:, :)
    print '(z17)', iparity(transfer(matrix, [0_int64]))
  end subroutine
end program
