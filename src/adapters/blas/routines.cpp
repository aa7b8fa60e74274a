// The Fortran, CBLAS and LAPACKE entry points of kernels/table.def. Each outermost call is a region with its problem.
#include <dlfcn.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "adapters/blas/forwarding.hpp"
#include "adapters/blas/problem.hpp"

namespace taskscope::adapters {

bool understands_library(void* /*library*/) { return true; }

namespace blas {
namespace {

enum class Interface : std::uint8_t { Fortran, CblasVector, CblasMatrix, Lapacke, LapackeWork };

// Where the arguments that matter lie, worked out at compile time.
struct Layout {
    static constexpr std::size_t kMaxNumbers = 4;

    std::uint8_t count = 0;
    std::uint8_t places[kMaxNumbers] = {};
    char letters[kMaxNumbers] = {};
    std::int8_t side = -1;

    consteval Layout(const char* arguments, Interface interface) {
        for (int place = interface >= Interface::CblasMatrix ? 1 : 0; *arguments != '\0'; ++arguments, ++place) {
            if (*arguments == 'S') side = static_cast<std::int8_t>(place);
            if (*arguments == 'S' || *arguments == '.' || (*arguments == 'w' && interface == Interface::Lapacke))
                continue;
            places[count] = static_cast<std::uint8_t>(place);
            letters[count++] = *arguments;
        }
    }
};

struct Routine {
    NextSymbol symbol;
    const char* region;
    Layout layout;
    Interface interface;
    Precision precision;
    Problem problem;
    std::atomic<taskscope_name> name{0};
    // The function that was last found to take integers of each width: private copies of BLAS may differ.
    std::atomic<void*> narrow{nullptr};
    std::atomic<void*> wide{nullptr};
    std::atomic<bool> returns_by_argument{false};
};

// A loop mostly asks the same problem again.
struct LastProblem {
    const Routine* routine;
    std::int64_t numbers[Layout::kMaxNumbers];
    bool left;
    std::uint32_t shown[3];
    Cost cost;
};

thread_local LastProblem t_last;
thread_local Call<Routine> t_call;
// The stack frame of the outermost call. Unlike a flag, it does no harm if an error handler jumps out of that call.
thread_local const void* t_outermost;

// Read as 64 bits this length is negative, so nothing is searched; read as 32 bits it is 2.
bool takes_wide_integers(void* library) {
    const std::int64_t length = -(std::int64_t{1} << 32) + 2;
    const std::int64_t step = 1;
    const double values[] = {1, 2};
    if (void* search = dlsym(library, "idamax_"))
        return reinterpret_cast<int (*)(const void*, const double*, const void*)>(search)(&length, values, &step) == 0;
    void* search = dlsym(library, "cblas_idamax");
    return search != nullptr &&
           reinterpret_cast<int (*)(std::int64_t, const double*, std::int64_t)>(search)(length, values, step) == 0;
}

__attribute__((noinline)) bool inspect_library(Routine& routine, void* function) {
    const int saved_errno = errno;
    Dl_info info{};
    void* library = dladdr(function, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    const bool wide = library != nullptr && takes_wide_integers(library);
    // MKL's interface for Intel's Fortran returns a complex number through a first argument.
    if (library != nullptr && routine.problem == Problem::ComplexDot && routine.interface == Interface::Fortran)
        routine.returns_by_argument =
            std::strstr(info.dli_fname, "libmkl_") != nullptr && std::strstr(info.dli_fname, "_gf_") == nullptr;
    (wide ? routine.wide : routine.narrow).store(function);
    if (library != nullptr) dlclose(library);
    dlerror();
    errno = saved_errno;
    return wide;
}

__attribute__((noinline)) void work_out(const Routine& routine, LastProblem& problem) {
    Sizes sizes{.left = problem.left};
    std::fill_n(problem.shown, 3, 0);
    std::uint32_t* shown = problem.shown;
    for (std::size_t i = 0; i < routine.layout.count; ++i) {
        const char letter = routine.layout.letters[i];
        const auto size = static_cast<double>(problem.numbers[i]);
        if (letter == 'l' || letter == 'u') (letter == 'l' ? sizes.lower : sizes.upper) = size;
        if (letter != 'm' && letter != 'n' && letter != 'k') continue;
        (letter == 'm' ? sizes.m : letter == 'n' ? sizes.n : sizes.k) = size;
        *shown++ = static_cast<std::uint32_t>(std::min<std::int64_t>(problem.numbers[i], UINT32_MAX));
    }
    problem.cost = cost_of(routine.problem, routine.precision, sizes);
    problem.routine = &routine;
}

// False for a call that computes nothing: a query for the workspace, or one that the library will refuse.
__attribute__((always_inline)) inline bool begin_call(Routine& routine, void* function, const Word* words) {
    bool wide = routine.wide.load(std::memory_order_acquire) == function;
    if (!wide && routine.narrow.load(std::memory_order_acquire) != function) wide = inspect_library(routine, function);
    if (routine.returns_by_argument.load(std::memory_order_relaxed)) ++words;
    const auto argument = [&](int place) -> const void* {
        return routine.interface == Interface::Fortran ? reinterpret_cast<const void*>(words[place]) : words + place;
    };
    LastProblem& last = t_last;
    for (std::size_t i = 0; i < routine.layout.count; ++i) {
        std::int32_t narrow_value = 0;
        std::memcpy(&narrow_value, argument(routine.layout.places[i]), sizeof narrow_value);
        std::int64_t value = narrow_value;
        if (wide) std::memcpy(&value, argument(routine.layout.places[i]), sizeof value);
        if (value < 0) return false;
        if (std::exchange(last.numbers[i], value) != value) last.routine = nullptr;
    }
    if (routine.layout.side >= 0) {
        constexpr int kCblasLeft = 141;
        const auto side = *static_cast<const unsigned char*>(argument(routine.layout.side));
        const bool left = side == 'L' || side == 'l' || side == kCblasLeft;
        if (std::exchange(last.left, left) != left) last.routine = nullptr;
    }
    if (last.routine != &routine) work_out(routine, last);
    taskscope_region_begin_sized(intern_once(routine.name, routine.region), last.shown[0], last.shown[1], last.shown[2],
                                 last.cost.flops, last.cost.bytes);
    return true;
}

template <typename Result>
__attribute__((noinline)) Result forward(PARAMETERS) {
    const auto [routine, caller] = t_call;
    void* const function = routine->symbol.resolve(caller).function;
    const auto real = reinterpret_cast<Result (*)(PARAMETERS)>(function);
    const void* const frame = __builtin_frame_address(0);
    if (frame < t_outermost || __atomic_load_n(&taskscope_listening, __ATOMIC_RELAXED) == 0) return real(ARGUMENTS);
    t_outermost = frame;
    const Word words[] = {EIGHT(, a), EIGHT(, b)};
    const bool begun = begin_call(*routine, function, words);
    const Result result = real(ARGUMENTS);
    if (begun) taskscope_region_end();
    t_outermost = nullptr;
    return result;
}

}  // namespace

#define ENTRY(symbol, region, Result, interface, precision, problem, arguments)                                   \
    extern "C" TASKSCOPE_API Result symbol(PARAMETERS) {                                                          \
        static constinit Routine routine{                                                                         \
            NextSymbol(#symbol),  #region,         Layout(arguments, Interface::interface), Interface::interface, \
            Precision::precision, Problem::problem};                                                              \
        t_call = {&routine, __builtin_return_address(0)};                                                         \
        return forward<Result>(ARGUMENTS);                                                                        \
    }

#define VECTOR(name, ...) \
    ENTRY(name##_, name, Word, Fortran, __VA_ARGS__) ENTRY(cblas_##name, name, Word, CblasVector, __VA_ARGS__)
#define MATRIX(name, ...) \
    ENTRY(name##_, name, Word, Fortran, __VA_ARGS__) ENTRY(cblas_##name, name, Word, CblasMatrix, __VA_ARGS__)
#define LAPACK(name, ...)                                   \
    ENTRY(name##_, name, Word, Fortran, __VA_ARGS__)        \
    ENTRY(LAPACKE_##name, name, Word, Lapacke, __VA_ARGS__) \
    ENTRY(LAPACKE_##name##_work, name, Word, LapackeWork, __VA_ARGS__)

#define REAL(name, interface, ...) interface(s##name, Single, __VA_ARGS__) interface(d##name, Double, __VA_ARGS__)
#define COMPLEX(name, interface, ...) \
    interface(c##name, SingleComplex, __VA_ARGS__) interface(z##name, DoubleComplex, __VA_ARGS__)
#define ALL(...) REAL(__VA_ARGS__) COMPLEX(__VA_ARGS__)

#define ROUTINE(name, precisions, ...) precisions(name, __VA_ARGS__)
#define IRREGULAR(name, cblas_name, precision, Result, problem)    \
    ENTRY(name##_, name, Result, Fortran, precision, problem, "n") \
    ENTRY(cblas_name, name, Result, CblasVector, precision, problem, "n")
#include "kernels/table.def"

}  // namespace blas
}  // namespace taskscope::adapters
