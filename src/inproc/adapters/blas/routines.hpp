// The routines of kernels/table.def, and how one entry point of one of them takes its arguments.
#pragma once

#include <string_view>

#include "inproc/adapters/blas/problem.hpp"
#include "inproc/binding/adapter.hpp"

namespace taskscope::adapters::blas {

enum class Family : std::uint8_t { Vector, Matrix, Lapack };
enum class Interface : std::uint8_t { Fortran, Cblas, Lapacke, LapackeWork };

// Where the arguments that matter lie among the integers and pointers.
struct Layout {
    static constexpr std::size_t kMaxNumbers = 4;

    std::uint8_t count = 0;
    char letters[kMaxNumbers] = {};
    std::uint8_t fortran_places[kMaxNumbers] = {};
    std::uint8_t c_places[kMaxNumbers] = {};
    std::int8_t side = -1;   // 0 if there is one
    std::int8_t alpha = -1;  // its place in Fortran. No floating-point argument comes before it.
    bool real_alpha = false;
    std::int8_t status = -1;

    consteval Layout(const char* arguments, Family family) {
        std::uint8_t c_place = family == Family::Vector ? 0 : 1;
        for (std::uint8_t place = 0; arguments[place] != '\0'; ++place) {
            const char letter = arguments[place];
            if (letter == 'S') side = static_cast<std::int8_t>(place);
            if (letter == 'a' || letter == 'r') alpha = static_cast<std::int8_t>(place);
            if (letter == 'r') real_alpha = true;
            if (letter == 'i') status = static_cast<std::int8_t>(place);
            if (std::string_view("mnkluw").find(letter) != std::string_view::npos) {
                fortran_places[count] = place;
                c_places[count] = c_place;
                letters[count++] = letter;
            }
            if (letter != 'f') ++c_place;
        }
    }
};

struct Routine {
    char name[8];
    char cblas_suffix[5];
    Family family;
    Precision precision;
    Problem problem;
    Layout layout;
};

// clang-format off
inline constexpr Routine kRoutines[] = {
#define VECTOR Vector
#define MATRIX Matrix
#define LAPACK Lapack
#define ONE(name, suffix, precision, family, problem, arguments) \
    {#name, suffix, Family::family, Precision::precision, Problem::problem, Layout(arguments, Family::family)},
#define REAL(name, ...) ONE(s##name, "", Single, __VA_ARGS__) ONE(d##name, "", Double, __VA_ARGS__)
#define COMPLEX(name, ...) ONE(c##name, "", SingleComplex, __VA_ARGS__) ONE(z##name, "", DoubleComplex, __VA_ARGS__)
#define ALL(...) REAL(__VA_ARGS__) COMPLEX(__VA_ARGS__)
#define ROUTINE(name, precisions, ...) precisions(name, __VA_ARGS__)
#define IRREGULAR(name, suffix, precision, problem) \
    ONE(name, suffix, precision, Vector, problem, Problem::problem == Problem::Scal ? "nr" : "n")
#include "inproc/kernels/table.def"
};
// clang-format on

// As a binding's detail.
struct EntryPoint {
    std::uint16_t routine;
    Interface interface;
    bool wide : 1;      // its name says that its integers have 64 bits
    bool doubtful : 1;  // its name may as well be that of a C function that takes its sizes by value
    std::uint8_t unused : 6;
};

void on_routine(binding::Call& call);

void list_routines(binding::NameFilter& filter);
binding::Claim claim_routine(const binding::ElfObject& object, const char* name);

}  // namespace taskscope::adapters::blas
