#include "inproc/adapters/blas/plasma.hpp"

#include <algorithm>

#include "inproc/adapters/common/safe_read.hpp"

namespace taskscope::adapters::blas {
namespace {

using binding::Call;
using binding::Word;

using Stem = char[8];

constexpr Stem kAlgorithms[] = {
#define ALGORITHM(name) #name,
#include "inproc/kernels/table.def"
};
// LU's panel and row swaps run in tasks that are created inline, and take their names from these.
constexpr Stem kInlineKernels[] = {"getrf", "geswp"};
constexpr char kPrecisions[][2] = {"s", "d", "c", "z"};
constexpr char kSequenceInit[] = "plasma_sequence_init";

struct Sequence {
    std::atomic<Word> address;
    std::atomic<std::int64_t> number;
};

// The latest that were initialised. A synchronous call makes one on its stack, so addresses come back.
constexpr std::size_t kKnownSequences = 64;
Sequence g_sequences[kKnownSequences];
std::atomic<std::size_t> g_next_place;
std::atomic<std::int64_t> g_next_number;

thread_local bool t_marked;

Sequence* find_sequence(std::span<const Word> addresses) {
    for (const Word address : addresses) {
        for (Sequence& sequence : g_sequences) {
            if (address != 0 && sequence.address.load(std::memory_order_relaxed) == address) return &sequence;
        }
    }
    return nullptr;
}

void on_sequence_init(Call& call) {
    Sequence* sequence = find_sequence({call.registers, 1});
    if (sequence == nullptr) sequence = &g_sequences[g_next_place++ % kKnownSequences];
    sequence->number.store(g_next_number++);
    sequence->address.store(call.word(0));
}

// It states no problem, so the BLAS calls inside it are the ones that count.
void on_kernel(Call& call) {
    if (!binding::can_continue()) return;
    binding::Binding& binding = *call.binding;
    if (binding.learnt.load(std::memory_order_relaxed) == 0)
        binding.learnt = taskscope_intern(call.library().object.names + binding.detail);
    taskscope_region_begin_sized(binding.learnt.load(std::memory_order_relaxed), 0, 0, 0, 0, 0);
    call.then([] { taskscope_region_end(); });
}

// The sequence's place among the arguments differs by routine, version and machine, but its address is known. It may
// follow five descriptors that are passed by value. The kernel fetches those words, since there may be fewer.
void on_algorithm(Call& call) {
    if (t_marked || !binding::can_continue()) return;
    constexpr std::size_t kMostStackWords = 96;
    const Sequence* sequence = find_sequence(call.registers);
    for (Word pair[2], i = 0;
         sequence == nullptr && i < kMostStackWords && read_safely(call.stack() + i, pair, sizeof pair); i += 2)
        sequence = find_sequence(pair);
    if (sequence == nullptr) return;
    t_marked = true;
    taskscope_mark_sequence(sequence->number.load());
    call.then([] {
        taskscope_mark_sequence(-1);
        t_marked = false;
    });
}

struct Group {
    const char* prefix;
    std::span<const Stem> stems;
    binding::Hook hook;
};

constexpr Group kGroups[] = {{"plasma_core_", kInlineKernels, on_kernel}, {"plasma_omp_", kAlgorithms, on_algorithm}};

}  // namespace

void list_plasma(binding::NameFilter& filter) {
    using binding::name_hash;
    filter.add(name_hash(kSequenceInit));
    for (const Group& group : kGroups) {
        for (const char* precision : kPrecisions) {
            const std::uint32_t start = name_hash(precision, name_hash(group.prefix));
            for (const char* stem : group.stems) filter.add(name_hash(stem, start));
        }
    }
}

binding::Claim claim_plasma(const binding::ElfObject& object, const char* name) {
    if (std::strcmp(name, kSequenceInit) == 0) return {on_sequence_init};
    for (const Group& group : kGroups) {
        const std::size_t length = std::strlen(group.prefix);
        if (std::strncmp(name, group.prefix, length) != 0 || std::strspn(name + length, "sdcz") == 0) continue;
        if (std::any_of(group.stems.begin(), group.stems.end(),
                        [&](const char* stem) { return std::strcmp(stem, name + length + 1) == 0; }))
            return {group.hook, static_cast<std::uint32_t>(name - object.names)};
    }
    return {};
}

}  // namespace taskscope::adapters::blas
