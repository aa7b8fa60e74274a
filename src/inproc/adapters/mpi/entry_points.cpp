// From a wrapped definition to its wrapper.
//
// Both MPI_X and PMPI_X are taken, in the MPI library itself. Fortran bindings call one or the other, and so are seen
// with no wrappers of their own. A program's own PMPI tool stays in front of us.
#include <array>

#include "inproc/adapters/common/outermost_call.hpp"
#include "inproc/adapters/mpi/library.hpp"

namespace taskscope::adapters::mpi {
namespace {

constexpr std::uint32_t kLargeCounts = 1U << 8;

constexpr std::uint8_t kArities[] = {
#define TASKSCOPE_ROW(name, arity, wrapper) arity,
    TASKSCOPE_MPI_FUNCTIONS(TASKSCOPE_ROW)
#undef TASKSCOPE_ROW
};

// MPI_X often goes on to PMPI_X, and some functions are built on others.
thread_local OutermostCall t_outermost;

template <std::size_t>
using WordAt = Word;

template <std::size_t... I>
int invoke(const Call& call, std::index_sequence<I...> /*places*/) {
    return reinterpret_cast<int (*)(WordAt<I>...)>(const_cast<void*>(call.real))(call.arguments[I]...);
}

template <std::size_t... Arity>
constexpr auto invokers(std::index_sequence<Arity...> /*arities*/) {
    return std::array<int (*)(const Call&), sizeof...(Arity)>{
        [](const Call& call) { return invoke(call, std::make_index_sequence<Arity>()); }...};
}

void on_call(binding::Call& raw) {
    if (t_outermost.surrounds(raw)) return;
    if (t_outermost.is_open()) end_abandoned_call();
    const std::uint32_t detail = raw.binding->detail;
    Call call{static_cast<Function>(detail), (detail & kLargeCounts) != 0, kArities[detail % kLargeCounts], raw.target,
              raw.return_address};
    for (unsigned i = 0; i < call.arity; ++i) call.arguments[i] = raw.word(i);
    const void* place = t_outermost.enter(raw, raw.return_address);
    raw.finish(static_cast<Word>(wrap(call)));
    t_outermost.leave(place);
}

void on_file_call(binding::Call& raw) {
    if (t_outermost.surrounds(raw) || !binding::can_continue()) return;
    if (t_outermost.is_open()) end_abandoned_call();
    const void* resume = raw.follows_continued_call() ? binding::taskscope_resume_tail_call : binding::taskscope_resume;
    raw.then([place = t_outermost.enter(raw, resume)] { t_outermost.leave(place); });
}

}  // namespace

int run(const Call& call) {
    static constexpr auto kInvokers = invokers(std::make_index_sequence<Call::kMaxArity + 1>());
    return kInvokers[call.arity](call);
}

#define BOTH_NAMES(name, suffix, flags)                                                                 \
    WRAP_WITH_DETAIL(MPI_##name##suffix, static_cast<std::uint32_t>(Function::name) | (flags), on_call) \
    WRAP_WITH_DETAIL(PMPI_##name##suffix, static_cast<std::uint32_t>(Function::name) | (flags), on_call)
#define PLAIN(name, arity, wrapper) BOTH_NAMES(name, , 0)
#define LARGE(name) BOTH_NAMES(name, _c, kLargeCounts)

TASKSCOPE_MPI_FUNCTIONS(PLAIN)
TASKSCOPE_MPI_LARGE_FUNCTIONS(LARGE)

#define OF_FILES(name) \
    WRAP_WITH_DETAIL(MPI_File_##name, 0, on_file_call) WRAP_WITH_DETAIL(PMPI_File_##name, 0, on_file_call)
#define OF_FILES_AND_LARGE(name) OF_FILES(name) OF_FILES(name##_c)

TASKSCOPE_MPI_FILE_FUNCTIONS(OF_FILES)
TASKSCOPE_MPI_FILE_TRANSFERS(OF_FILES_AND_LARGE)

}  // namespace taskscope::adapters::mpi
