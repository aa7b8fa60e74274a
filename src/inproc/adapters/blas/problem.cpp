#include "inproc/adapters/blas/problem.hpp"

#include <taskscope/taskscope.h>
#include <algorithm>

namespace taskscope::adapters::blas {
namespace {

struct Count {
    double multiplications = 0;
    double additions = 0;
    double elements = 0;  // read, plus written

    // The operands of the second step are those of the first, and `more_elements`.
    Count then(const Count& other, double more_elements) const {
        return {multiplications + other.multiplications, additions + other.additions, elements + more_elements};
    }
};

double triangle(double n) { return n > 0 ? n * (n + 1) / 2 : 0; }

// The elements of an m by n matrix that lie more than `width` below the diagonal.
double below_band(double m, double n, double width) { return triangle(m - 1 - width) - triangle(m - 1 - width - n); }

Count triangular(double order, double columns) {
    return {columns * triangle(order), columns * triangle(order - 1), triangle(order) + 2 * order * columns};
}

Count potrf(double n) { return {n * (n + 1) * (n + 2) / 6, n * (n * n - 1) / 6, 2 * triangle(n)}; }
Count potrs(double n, double k) { return {k * n * (n + 1), k * n * (n - 1), triangle(n) + 2 * n * k}; }
Count getrs(double n, double k) { return {k * n * n, k * n * (n - 1), n * n + 2 * n * k}; }
Count sytrf(double n) { return {n * (n * n + 3 * n + 20) / 6, n * (n * n - 1) / 6, 2 * triangle(n)}; }
Count trtri(double n) { return {n * (n + 1) * (n + 2) / 6, n * (n - 1) * (n - 2) / 6, 2 * triangle(n)}; }

Count getrf(double rows, double columns) {
    const double m = std::max(rows, columns);
    const double n = std::min(rows, columns);
    return {n * (3 * m * n - n * n + 3 * m - 3 * n + 4) / 6, n * (3 * m * n - n * n - 3 * m + 1) / 6, 2 * m * n};
}

Count geqrf(double m, double n) {
    if (m > n)
        return {n * (6 * m * n - 2 * n * n + 6 * m + 3 * n + 23) / 6, n * (6 * m * n - 2 * n * n + 3 * n + 5) / 6,
                2 * m * n};
    return {m * (6 * n * m - 2 * m * m + 12 * n - 3 * m + 23) / 6, m * (6 * n * m - 2 * m * m + 6 * n - 3 * m + 5) / 6,
            2 * m * n};
}

Count gelqf(double m, double n) {
    if (m > n)
        return {n * (6 * m * n - 2 * n * n + 6 * m + 3 * n + 29) / 6,
                n * (6 * m * n - 2 * n * n + 6 * m - 3 * n + 5) / 6, 2 * m * n};
    return {m * (6 * n * m - 2 * m * m + 12 * n - 3 * m + 29) / 6, m * (6 * n * m - 2 * m * m + 3 * m + 5) / 6,
            2 * m * n};
}

Count ormqr(double m, double n, double k, bool left) {
    if (left) return {n * k * (2 * m - k + 2), n * k * (2 * m - k + 1), m * k + 2 * m * n};
    return {m * k * (2 * n - k + 1) + n * k - k * (k - 1) / 2, m * k * (2 * n - k + 1), n * k + 2 * m * n};
}

Count gels(double m, double n, double k) {
    const double longer = std::max(m, n);
    const double shorter = std::min(m, n);
    return (m >= n ? geqrf(m, n) : gelqf(m, n))
        .then(ormqr(longer, k, shorter, true), 2 * longer * k)
        .then(triangular(shorter, k), 0);
}

__attribute__((always_inline)) inline Count count_of(Problem problem, const Sizes& sizes) {
    const auto& [m, n, k, lower, upper, left] = sizes;
    switch (problem) {
        using enum Problem;
        case Nothing: return {};
        case Swap: return {0, 0, 4 * n};
        case Copy: return {0, 0, 2 * n};
        case Scal: return {n, 0, 2 * n};
        case Axpy: return {n, n, 3 * n};
        case Rot: return {4 * n, 2 * n, 4 * n};
        case Dot:
        case ComplexDot: return {n, n, 2 * n};
        case Nrm2: return {n, n, n};
        case Asum: return {0, n, n};
        case Amax: return {0, 0, n};
        case Gemv: return {m * n, m * n, m * n + 1.5 * (m + n)};
        case Gbmv: {
            const double band = m * n - below_band(m, n, lower) - below_band(n, m, upper);
            return {band, band, band + 1.5 * (m + n)};
        }
        case Symv: return {n * n, n * n, triangle(n) + 3 * n};
        case Sbmv: {
            const double half = triangle(n) - below_band(n, n, k);
            return {2 * half - n, 2 * half - n, half + 3 * n};
        }
        case Trmv: return triangular(n, 1);
        case Tbmv: {
            const double band = triangle(n) - below_band(n, n, k);
            return {band, band - n, band + 2 * n};
        }
        case Ger: return {m * n, m * n, 2 * m * n + m + n};
        case Syr: return {triangle(n), triangle(n), 2 * triangle(n) + n};
        case Syr2: return {n * n, n * n + n, 2 * triangle(n) + 2 * n};
        case Gemm: return {m * n * k, m * n * k, m * k + k * n + 2 * m * n};
        case Symm: return {m * n * (left ? m : n), m * n * (left ? m : n), triangle(left ? m : n) + 3 * m * n};
        case Syrk: return {k * triangle(n), k * triangle(n), n * k + 2 * triangle(n)};
        case Syr2k: return {k * n * n, k * n * n + n, 2 * n * k + 2 * triangle(n)};
        case Trmm: return left ? triangular(m, n) : triangular(n, m);
        case Potrf:
        case Lauum: return potrf(n);
        case Potrs: return potrs(n, k);
        case Posv: return potrf(n).then(potrs(n, k), 2 * n * k);
        case Potri: return trtri(n).then(potrf(n), 0);
        case Getrf: return getrf(m, n);
        case Getrs: return getrs(n, k);
        case Gesv: return getrf(n, n).then(getrs(n, k), 2 * n * k);
        case Getri: return {n * (4 * n * n + 3 * n + 5) / 6, n * (4 * n * n - 9 * n + 5) / 6, 2 * n * n};
        case Sytrf: return sytrf(n);
        case Sysv: return sytrf(n).then(potrs(n, k), 2 * n * k);
        case Trtri: return trtri(n);
        case Trtrs: return triangular(n, k);
        case Geqrf: return geqrf(m, n);
        case Gelqf: return gelqf(m, n);
        case Gels: return gels(m, n, k);
        case Orgqr: {
            const double shared = 2 * m * n * k - (m + n) * k * k + 2 * k * k * k / 3;
            return {shared + 2 * n * k - k * k - 5 * k / 3, shared + n * k - m * k + k / 3, 2 * m * n};
        }
        case Ormqr: return ormqr(m, n, k, left);
        // For these the operations are a rough guess, which only tells short calls from long ones.
        case Dense: {
            const double rows = m > 0 ? m : n;
            return {100 * rows * n * (std::min(rows, n) + k), 0, 2 * rows * (n + k)};
        }
        case Packed: return {100 * n * n * (n + k), 0, 2 * (triangle(n) + n * k)};
        case Banded: return {100 * n * n * (n + k), 0, 2 * n * (lower + upper + 1 + k)};
        case Tridiagonal: return {100 * n * n * (1 + k), 0, 2 * n * (2 + k)};
    }
    return {};
}

std::uint64_t rounded(double figure) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::clamp(figure + 0.5, 0.0, 9e18)));
}

}  // namespace

Cost cost_of(Problem problem, Precision precision, const Sizes& sizes) {
    // Of a multiplication, an addition and an element, in the order of Precision.
    static constexpr Count kWeights[] = {{1, 1, 4}, {1, 1, 8}, {6, 2, 8}, {6, 2, 16}, {2, 2, 8}, {2, 2, 16}};
    const Count& weight = kWeights[static_cast<int>(precision)];
    const Count count = count_of(problem, sizes);
    const std::uint64_t flops =
        rounded(weight.multiplications * count.multiplications + weight.additions * count.additions);
    const std::uint64_t bytes = rounded(weight.elements * count.elements);
    constexpr std::uint64_t kMostFlops = 400'000;
    constexpr std::uint64_t kMostBytes = 256 << 10;
    return {problem >= Problem::Dense ? TASKSCOPE_UNKNOWN_FLOPS : flops, bytes,
            flops <= kMostFlops && bytes <= kMostBytes};
}

}  // namespace taskscope::adapters::blas
