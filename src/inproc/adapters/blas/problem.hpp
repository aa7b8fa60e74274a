// What a routine computes and moves. Operations are counted as in LAPACK Working Note 41.
#pragma once

#include <cstdint>

namespace taskscope::adapters::blas {

// With "Pairs", complex numbers are treated as twice as many real ones.
enum class Precision : std::uint8_t { Single, Double, SingleComplex, DoubleComplex, SinglePairs, DoublePairs };

// clang-format off
enum class Problem : std::uint8_t {
    Nothing, Swap, Copy, Scal, Axpy, Rot, Dot, ComplexDot, Nrm2, Asum, Amax,
    Gemv, Gbmv, Symv, Sbmv, Trmv, Tbmv, Ger, Syr, Syr2,
    Gemm, Symm, Syrk, Syr2k, Trmm,
    Potrf, Potrs, Posv, Potri, Getrf, Getrs, Gesv, Getri, Sytrf, Sysv, Trtri, Trtrs, Lauum, Geqrf, Gelqf, Gels, Orgqr, Ormqr,
    Dense, Packed, Banded, Tridiagonal
};
// clang-format on

struct Sizes {
    double m = 0;
    double n = 0;
    double k = 0;
    double lower = 0;  // bandwidths
    double upper = 0;
    bool left = true;
};

struct Cost {
    std::uint64_t flops = 0;  // or TASKSCOPE_UNKNOWN_FLOPS
    std::uint64_t bytes = 0;
    bool is_short = false;  // a few microseconds at most, so that logging it would cost over 1%
};

Cost cost_of(Problem problem, Precision precision, const Sizes& sizes);

}  // namespace taskscope::adapters::blas
