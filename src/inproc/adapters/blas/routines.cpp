// Each outermost call to a routine of BLAS or LAPACK is a region with its problem.
#include "inproc/adapters/blas/routines.hpp"

#include <taskscope/runtime.h>
#include <algorithm>
#include <bit>
#include <utility>

#include "inproc/adapters/common/outermost_call.hpp"

namespace taskscope::adapters::blas {
namespace {

using binding::Call;
using binding::Word;

// What its first calls tell of an entry point, as a binding's `learnt`.
struct Convention {
    taskscope_name name : 20;
    bool known : 1;
    bool wide : 1;
    bool returns_by_argument : 1;
    bool is_no_blas : 1;
    bool is_leaf : 1;  // it does its work itself, and does not pass it on as cblas_daxpy may to daxpy_
    std::uint8_t calls_to_check : 7;
};

// A loop mostly asks the same problem again.
struct LastProblem {
    const Routine* routine;
    std::int64_t numbers[Layout::kMaxNumbers];
    bool left;
    bool scaled_by_zero;
    bool is_short;
    taskscope_problem problem;
};

// A call that computes nothing, or is counted, has no region.
enum class Record : std::uint8_t { None, Region, ShortCall };

thread_local LastProblem t_last;
thread_local OutermostCall t_outermost;
thread_local Record t_open;
thread_local bool t_saw_inner_call;

// Read as 64 bits this length is negative, so nothing is searched; read as 32 bits it is 2.
bool takes_wide_integers(const binding::ElfObject& library) {
    const std::int64_t length = -(std::int64_t{1} << 32) + 2;
    const std::int64_t step = 1;
    const double values[] = {1, 2};
    if (void* search = binding::find_in_dependencies(library, "idamax_"))
        return reinterpret_cast<int (*)(const void*, const double*, const void*)>(search)(&length, values, &step) == 0;
    void* search = binding::find_in_dependencies(library, "cblas_idamax");
    return search != nullptr &&
           reinterpret_cast<int (*)(std::int64_t, const double*, std::int64_t)>(search)(length, values, step) == 0;
}

// As f2c and Intel's Fortran do, and MKL unless it is told otherwise. Either way, this call has no elements.
bool returns_by_argument(void* complex_dot) {
    std::int64_t first[2] = {-1, -1};
    std::int64_t zeros[2] = {};
    reinterpret_cast<void (*)(void*, void*, void*, void*, void*, void*)>(complex_dot)(first, zeros, zeros, zeros, zeros,
                                                                                      zeros);
    return first[0] != -1;
}

bool has_sizes_by_reference(const Call& call, const Layout& layout) {
    std::int32_t size = 0;
    // In order, since a function that takes its first size by value may have fewer integer arguments.
    return std::all_of(
               layout.fortran_places, layout.fortran_places + layout.count,
               [&](unsigned place) { return read_safely(call.argument<const void*>(place), &size, sizeof size); }) &&
           (layout.side < 0 || read_safely(call.argument<const void*>(0), &size, 1)) &&
           (layout.alpha < 0 || read_safely(call.argument<const void*>(layout.alpha), &size, sizeof size)) &&
           (layout.status < 0 || read_safely(call.argument<const void*>(layout.status), &size, sizeof size));
}

__attribute__((noinline)) Convention learn(Call& call, EntryPoint entry, Convention convention) {
    const int saved_errno = errno;
    const Routine& routine = kRoutines[entry.routine];
    // What the questions below call is not the program's.
    t_outermost.enter(call, call.return_address);
    if (!convention.known) {
        convention.known = true;
        convention.calls_to_check = entry.doubtful ? 127 : 0;
        convention.wide = entry.wide || takes_wide_integers(call.library().object);
    }
    if (convention.calls_to_check > 0) {
        convention.is_no_blas = !has_sizes_by_reference(call, routine.layout);
        convention.calls_to_check = convention.is_no_blas ? 0 : convention.calls_to_check - 1;
    }
    if (convention.name == 0 && !convention.is_no_blas) {
        convention.name = taskscope_intern(routine.name);
        convention.returns_by_argument = routine.problem == Problem::ComplexDot &&
                                         entry.interface == Interface::Fortran &&
                                         returns_by_argument(call.binding->target);
    }
    t_outermost.give_up();
    call.binding->learnt.store(std::bit_cast<std::uint32_t>(convention), std::memory_order_relaxed);
    errno = saved_errno;
    return convention;
}

__attribute__((noinline)) void work_out(const Routine& routine, LastProblem& last) {
    Sizes sizes{.left = last.left};
    last.problem = {};
    std::uint32_t* shown = last.problem.sizes;
    for (std::size_t i = 0; i < routine.layout.count; ++i) {
        const char letter = routine.layout.letters[i];
        const auto size = static_cast<double>(last.numbers[i]);
        if (letter == 'l' || letter == 'u') (letter == 'l' ? sizes.lower : sizes.upper) = size;
        if (letter != 'm' && letter != 'n' && letter != 'k') continue;
        (letter == 'm' ? sizes.m : letter == 'n' ? sizes.n : sizes.k) = size;
        *shown++ = static_cast<std::uint32_t>(std::min<std::int64_t>(last.numbers[i], UINT32_MAX));
    }
    const Cost cost = cost_of(routine.problem, routine.precision, sizes);
    last.problem.flops = last.scaled_by_zero ? 0 : cost.flops;
    last.problem.bytes = last.scaled_by_zero ? 0 : cost.bytes;
    last.is_short = cost.is_short;
    last.routine = &routine;
}

// By its bits, since a comparison could raise a floating-point exception in the program.
template <typename Bits>
bool is_zero(const void* number, bool complex) {
    Bits parts[2] = {};
    std::memcpy(parts, number, sizeof(Bits));
    if (complex && parts[0] << 1 == 0) std::memcpy(parts, number, sizeof parts);
    return (parts[0] | parts[1]) << 1 == 0;
}

// The library then skips the product.
__attribute__((always_inline)) inline bool has_zero_alpha(const Call& call, const Routine& routine, bool fortran) {
    using enum Precision;
    const Layout& layout = routine.layout;
    const Precision precision = routine.precision;
    const bool complex = (precision == SingleComplex || precision == DoubleComplex) && !layout.real_alpha;
    const unsigned place = layout.alpha + (fortran || routine.family == Family::Vector ? 0 : 1);
    const void* alpha = fortran || complex ? call.argument<const void*>(place) : call.vectors;
    if (alpha == nullptr) return false;
    return precision == Single || precision == SingleComplex || precision == SinglePairs
               ? is_zero<std::uint32_t>(alpha, complex)
               : is_zero<std::uint64_t>(alpha, complex);
}

// False for a call that computes nothing: a query for the workspace, or one that the library will refuse.
__attribute__((always_inline)) inline bool read_problem(const Call& call, EntryPoint entry, Convention convention,
                                                        LastProblem& last) {
    const Routine& routine = kRoutines[entry.routine];
    const Layout& layout = routine.layout;
    const bool fortran = entry.interface == Interface::Fortran;
    for (std::size_t i = 0; i < layout.count; ++i) {
        if (layout.letters[i] == 'w' && entry.interface == Interface::Lapacke) break;
        std::int64_t value = 0;
        if (!fortran) {
            value = convention.wide ? call.argument<std::int64_t>(layout.c_places[i])
                                    : call.argument<std::int32_t>(layout.c_places[i]);
        } else if (const Word address = call.word(layout.fortran_places[i] + (convention.returns_by_argument ? 1 : 0));
                   address != 0) {
            value = convention.wide ? *reinterpret_cast<const std::int64_t*>(address)
                                    : *reinterpret_cast<const std::int32_t*>(address);
        }
        if (value < 0) return false;
        if (std::exchange(last.numbers[i], value) != value) last.routine = nullptr;
    }
    if (layout.side >= 0) {
        constexpr int kCblasLeft = 141;
        const unsigned char side = fortran ? *call.argument<const unsigned char*>(0) : call.argument<unsigned char>(1);
        const bool left = side == 'L' || side == 'l' || side == kCblasLeft;
        if (std::exchange(last.left, left) != left) last.routine = nullptr;
    }
    const bool scaled_by_zero = layout.alpha >= 0 && has_zero_alpha(call, routine, fortran);
    if (std::exchange(last.scaled_by_zero, scaled_by_zero) != scaled_by_zero) last.routine = nullptr;
    if (last.routine != &routine) work_out(routine, last);
    return true;
}

void end_record() {
    if (t_open == Record::Region) taskscope_region_end();
    if (t_open == Record::ShortCall) taskscope_short_call_end();
}

// Where a routine of LAPACK says that it has failed.
struct Status {
    bool in_result = false;
    const std::int32_t* argument = nullptr;  // or the lower half of it

    static Status of(const Call& call, EntryPoint entry) {
        const std::int8_t place = kRoutines[entry.routine].layout.status;
        if (place < 0) return {};
        if (entry.interface != Interface::Fortran) return {.in_result = true};
        return {.argument = call.argument<const std::int32_t*>(place)};
    }
    bool is_failure(Word result) const {
        return in_result ? static_cast<std::int32_t>(result) != 0 : argument != nullptr && *argument != 0;
    }
};

// It may have stopped anywhere.
void withdraw_flops(taskscope_name name) {
    t_last.is_short ? taskscope_short_call_failed(name, &t_last.problem) : taskscope_region_failed(name);
}

// Only the simplest routines take the same way whatever their data.
void learn_whether_leaf(binding::Binding& binding) {
    const Problem problem = kRoutines[std::bit_cast<EntryPoint>(binding.detail).routine].problem;
    auto convention = std::bit_cast<Convention>(binding.learnt.load(std::memory_order_relaxed));
    if (problem > Problem::Dot || t_last.problem.sizes[0] < 2 || convention.is_leaf != t_saw_inner_call) return;
    convention.is_leaf = !t_saw_inner_call;
    binding.learnt.store(std::bit_cast<std::uint32_t>(convention), std::memory_order_relaxed);
}

__attribute__((noinline)) void end_abandoned_call() {
    t_outermost.give_up();
    if (t_open == Record::None) return;
    end_record();
    static std::atomic<bool> said;
    if (!said.exchange(true))
        taskscope_warn(
            "a BLAS or LAPACK call was left by an exception or a longjmp; it seems to last until its thread's next");
}

}  // namespace

void on_routine(Call& call) {
    if (t_outermost.is_open()) {
        t_saw_inner_call = true;
        if (t_outermost.surrounds(call)) return;
        end_abandoned_call();
    }
    if (__atomic_load_n(&taskscope_listening, __ATOMIC_RELAXED) == 0) return;
    const auto entry = std::bit_cast<EntryPoint>(call.binding->detail);
    auto convention = std::bit_cast<Convention>(call.binding->learnt.load(std::memory_order_relaxed));
    if (!convention.known || convention.calls_to_check > 0) [[unlikely]] {
        convention = learn(call, entry, convention);
    }
    if (convention.is_no_blas || !binding::can_continue()) return;
    LastProblem& last = t_last;
    const taskscope_problem& problem = last.problem;
    const bool computes = read_problem(call, entry, convention, last);
    if (!computes) {
        t_open = Record::None;
    } else if (last.is_short) {
        t_open = taskscope_short_call_begin(convention.name, &problem) != 0 ? Record::ShortCall : Record::None;
        if (t_open == Record::None && convention.is_leaf) return;
    } else {
        taskscope_region_begin_sized(convention.name, problem.sizes[0], problem.sizes[1], problem.sizes[2],
                                     problem.flops, problem.bytes);
        t_open = Record::Region;
    }
    const void* resume =
        call.follows_continued_call() ? binding::taskscope_resume_tail_call : binding::taskscope_resume;
    t_saw_inner_call = false;
    call.then([place = t_outermost.enter(call, resume), binding = call.binding, name = taskscope_name{convention.name},
               status = computes ? Status::of(call, entry) : Status{}](Word result) {
        if (!t_outermost.leave(place)) return;
        if (status.is_failure(result)) withdraw_flops(name);
        end_record();
        if (t_open != Record::None) learn_whether_leaf(*binding);
    });
}

}  // namespace taskscope::adapters::blas
