// PLASMA's own functions: the kernels of version 2 as regions, and the sequences of the versions on OpenMP.
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "adapters/blas/forwarding.hpp"

namespace taskscope::adapters::blas {
namespace {

struct Kernel {
    NextSymbol symbol;
    const char* region;
    std::atomic<taskscope_name> name{0};
};

struct Sequence {
    std::atomic<Word> address;
    std::atomic<std::int64_t> number;
};

// The latest that were initialised. A synchronous call makes one on its stack, so addresses come back.
constexpr std::size_t kKnownSequences = 64;
Sequence g_sequences[kKnownSequences];
std::atomic<std::size_t> g_next_place;
std::atomic<std::int64_t> g_next_number;

thread_local Call<Kernel> t_kernel;
thread_local Call<NextSymbol> t_algorithm;
thread_local bool t_marked;

Sequence* find_sequence(Word address) {
    for (Sequence& sequence : g_sequences) {
        if (address != 0 && sequence.address.load(std::memory_order_relaxed) == address) return &sequence;
    }
    return nullptr;
}

// It states no problem, so the BLAS calls inside it are the ones that count.
__attribute__((noinline)) Word forward_kernel(PARAMETERS, EIGHT(Word, c)) {
    const auto [kernel, caller] = t_kernel;
    const auto real = reinterpret_cast<Word (*)(PARAMETERS, EIGHT(Word, c))>(kernel->symbol.resolve(caller).function);
    taskscope_region_begin_sized(intern_once(kernel->name, kernel->region), 0, 0, 0, 0, 0);
    const Word result = real(ARGUMENTS, EIGHT(, c));
    taskscope_region_end();
    return result;
}

// Algorithms take up to five matrix descriptors by value.
#define MORE(type)                                                                                                  \
    EIGHT(type, c), EIGHT(type, d), EIGHT(type, e), EIGHT(type, f), EIGHT(type, g), EIGHT(type, h), EIGHT(type, i), \
        EIGHT(type, j), EIGHT(type, k)

// The sequence's place among the arguments differs by routine and by machine, but its address is known.
__attribute__((noinline)) Word forward_algorithm(PARAMETERS, MORE(Word)) {
    const auto [symbol, caller] = t_algorithm;
    const auto real = reinterpret_cast<Word (*)(PARAMETERS, MORE(Word))>(symbol->resolve(caller).function);
    const Sequence* sequence = nullptr;
    for (const Word word : {EIGHT(, a), EIGHT(, b), MORE()}) {
        if (sequence == nullptr && !t_marked) sequence = find_sequence(word);
    }
    if (sequence == nullptr) return real(ARGUMENTS, MORE());
    t_marked = true;
    taskscope_mark_sequence(sequence->number.load());
    const Word result = real(ARGUMENTS, MORE());
    taskscope_mark_sequence(-1);
    t_marked = false;
    return result;
}

}  // namespace

extern "C" TASKSCOPE_API int plasma_sequence_init(void* address) {
    static NextSymbol symbol(__func__);
    Sequence* sequence = find_sequence(reinterpret_cast<Word>(address));
    if (sequence == nullptr) sequence = &g_sequences[g_next_place++ % kKnownSequences];
    sequence->number.store(g_next_number++);
    sequence->address.store(reinterpret_cast<Word>(address));
    return reinterpret_cast<int (*)(void*)>(symbol.resolve(__builtin_return_address(0)).function)(address);
}

#define REGION(symbol)                                                 \
    extern "C" TASKSCOPE_API Word symbol(PARAMETERS, EIGHT(Word, c)) { \
        static constinit Kernel kernel{NextSymbol(#symbol), #symbol};  \
        t_kernel = {&kernel, __builtin_return_address(0)};             \
        return forward_kernel(ARGUMENTS, EIGHT(, c));                  \
    }
#define SEQUENCED(name)                                          \
    extern "C" TASKSCOPE_API Word name(PARAMETERS, MORE(Word)) { \
        static NextSymbol symbol(#name);                         \
        t_algorithm = {&symbol, __builtin_return_address(0)};    \
        return forward_algorithm(ARGUMENTS, MORE());             \
    }
#define EACH_PRECISION(wrap, prefix, name) \
    wrap(prefix##s##name) wrap(prefix##d##name) wrap(prefix##c##name) wrap(prefix##z##name)

#define KERNEL(name, ...) EACH_PRECISION(REGION, CORE_, name)
#define ALGORITHM(name) EACH_PRECISION(SEQUENCED, plasma_omp_, name)
#include "kernels/table.def"

// LU's panel and row swaps run in tasks that are created inline, and take their names from these.
EACH_PRECISION(REGION, plasma_core_, getrf)
EACH_PRECISION(REGION, plasma_core_, geswp)

}  // namespace taskscope::adapters::blas
