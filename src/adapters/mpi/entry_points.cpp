// The preloaded part of the MPI adapter. It knows no MPI's types, so it is safe in front of any.
//
// Both MPI_X and PMPI_X are taken: Fortran bindings call one or the other, depending on the library and the binding,
// and so are seen with no wrappers of their own. A program's own PMPI tool keeps working, whichever side of us it is
// on.
#include <dlfcn.h>
#include <sched.h>
#include <taskscope/runtime.h>
#include <climits>
#include <cstdio>
#include <cstring>
#include <utility>

#include "adapters/common/next_symbol.hpp"
#include "adapters/mpi/functions.hpp"

namespace taskscope::adapters {
namespace mpi {
namespace {

Wrappers g_wrappers;

Wrappers open_wrappers(const char* family, void* library) {
    Dl_info self{};
    if (dladdr(reinterpret_cast<void*>(&open_wrappers), &self) == 0) return nullptr;
    char path[PATH_MAX];
    const int stem = static_cast<int>(std::strlen(self.dli_fname) - std::strlen(".so"));
    static_cast<void>(std::snprintf(path, sizeof path, "%.*s-%s.so", stem, self.dli_fname, family));
    void* module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void* attach = module != nullptr ? dlsym(module, "taskscope_mpi_attach") : nullptr;
    return attach != nullptr ? reinterpret_cast<decltype(&taskscope_mpi_attach)>(attach)(library) : nullptr;
}

void warn_of_unknown_library(void* function) {
    Dl_info info{};
    dladdr(function, &info);
    char text[800];
    static_cast<void>(std::snprintf(text, sizeof text,
                                    "taskscope has no adapter for the program's MPI (%.500s), so its messages were not "
                                    "recorded; rebuild taskscope with -DTASKSCOPE_MPICC=<that library's mpicc>",
                                    info.dli_fname != nullptr ? info.dli_fname : "unknown"));
    taskscope_warn(text);
}

template <std::size_t>
using WordAt = Word;

template <std::size_t... I>
Word invoke(void* real, [[maybe_unused]] const Word* arguments) {
    return reinterpret_cast<Word (*)(WordAt<I>...)>(real)(arguments[I]...);
}

template <std::size_t... I>
constexpr auto invoker(std::index_sequence<I...> /*indexes*/) {
    return &invoke<I...>;
}

__attribute__((noinline)) Word dispatch(NextSymbol& next, const void* caller, Call call) {
    const auto [real, observed] = next.resolve(caller);
    call.real = real;
    return observed ? g_wrappers(call) : call.invoke(real, call.arguments);
}

// Some programs use NAME_c wherever that symbol exists, and with us it exists before an MPI 3 as well. Its calls then
// go to NAME, as the program's own would have.
struct LargeForm {
    NextSymbol plain;
    NextSymbol large;
    const char* symbol;
    unsigned counts[2];
    std::atomic<signed char> exists{-1};
};

bool is_in_library_of(void* function, const char* symbol) {
    Dl_info info{};
    void* library = dladdr(function, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    const bool found = library != nullptr && dlsym(library, symbol) != nullptr;
    dlerror();
    return found;
}

__attribute__((noinline)) Word dispatch(LargeForm& form, const void* caller, Call call) {
    if (form.exists < 0) form.exists = is_in_library_of(form.plain.resolve(caller).function, form.symbol) ? 1 : 0;
    call.large_counts = form.exists != 0;
    constexpr Word kInvalidCount = 2;  // MPI_ERR_COUNT in every MPI
    for (const unsigned place : form.counts) {
        if (!call.large_counts && static_cast<std::int64_t>(call.arguments[place]) > INT_MAX) return kInvalidCount;
    }
    return dispatch(call.large_counts ? form.large : form.plain, caller, call);
}

template <typename Next, typename... Words>
__attribute__((always_inline)) inline Word enter(Next& next, Function function, const char* name, Words... words) {
    Word arguments[sizeof...(Words) + 1] = {words...};
    return dispatch(
        next, __builtin_return_address(0),
        {function, false, sizeof...(Words), name, nullptr, arguments, invoker(std::index_sequence_for<Words...>{})});
}

}  // namespace

#define WORDS_0(each)
#define WORDS_1(each) each(a)
#define WORDS_2(each) WORDS_1(each), each(b)
#define WORDS_3(each) WORDS_2(each), each(c)
#define WORDS_4(each) WORDS_3(each), each(d)
#define WORDS_5(each) WORDS_4(each), each(e)
#define WORDS_6(each) WORDS_5(each), each(f)
#define WORDS_7(each) WORDS_6(each), each(g)
#define WORDS_8(each) WORDS_7(each), each(h)
#define WORDS_9(each) WORDS_8(each), each(i)
#define WORDS_10(each) WORDS_9(each), each(j)
#define WORDS_12(each) WORDS_10(each), each(k), each(l)
#define WORDS_18(each) WORDS_12(each), each(m), each(n), each(o), each(p), each(q), each(r)
#define PARAMETER(name) Word name
#define ARGUMENT(name) name
#define AFTER_COMMA(...) __VA_OPT__(, ) __VA_ARGS__

#define ENTRY_POINT(symbol, function, name, arity, Next, ...)                              \
    extern "C" TASKSCOPE_API Word symbol(WORDS_##arity(PARAMETER)) {                       \
        static constinit Next next{__VA_ARGS__};                                           \
        return enter(next, Function::function, name AFTER_COMMA(WORDS_##arity(ARGUMENT))); \
    }
#define PLAIN_AS(symbol, name, arity) ENTRY_POINT(symbol, name, "MPI_" #name, arity, NextSymbol, #symbol)
#define LARGE_AS(symbol, name, arity, ...)                                                                       \
    ENTRY_POINT(symbol##_c, name, "MPI_" #name, arity, LargeForm, NextSymbol(#symbol), NextSymbol(#symbol "_c"), \
                #symbol "_c", {__VA_ARGS__})
#define PLAIN(name, arity, wrapper) PLAIN_AS(MPI_##name, name, arity) PLAIN_AS(PMPI_##name, name, arity)
#define LARGE(name, arity, ...) \
    LARGE_AS(MPI_##name, name, arity, __VA_ARGS__) LARGE_AS(PMPI_##name, name, arity, __VA_ARGS__)
#define STARPU(name, arity, wrapper) \
    ENTRY_POINT(_starpu_mpi_##name, Starpu_##name, "starpu_mpi_" #name, arity, NextSymbol, "_starpu_mpi_" #name)

TASKSCOPE_MPI_FUNCTIONS(PLAIN)
TASKSCOPE_MPI_LARGE_FUNCTIONS(LARGE)
TASKSCOPE_STARPU_MPI_FUNCTIONS(STARPU)  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

}  // namespace mpi

// `library` may also be a tool or a runtime on top of MPI, or a stub that stands in for one in a sequential build.
bool understands_library(void* library) {
    void* identity = dlsym(library, "PMPI_Comm_rank");
    if (identity == nullptr) return false;
    static std::atomic<void*> judged;
    static std::atomic<bool> decided;
    void* first = nullptr;
    if (judged.compare_exchange_strong(first, identity)) {
        mpi::g_wrappers =
            mpi::open_wrappers(dlsym(library, "ompi_mpi_comm_world") != nullptr ? "openmpi" : "mpich", library);
        if (mpi::g_wrappers == nullptr) mpi::warn_of_unknown_library(identity);
        decided = true;
    }
    while (!decided) sched_yield();
    return mpi::g_wrappers != nullptr && judged == identity;
}

}  // namespace taskscope::adapters
