#include "inproc/binding/binder.hpp"

#include <sys/mman.h>
#include <algorithm>

#include "inproc/binding/linked_in.hpp"
#include "inproc/binding/patcher.hpp"
#include "inproc/binding/thunks.hpp"
#include "inproc/binding/unseen.hpp"

namespace taskscope::binding {
namespace {

constexpr std::size_t kMaxAdapters = 16;
constexpr std::size_t kMaxLibraries = 256;
constexpr const char* kSymbolsProtected = "the kernel forbids changing its table of symbols";

struct LoaderCounts {
    unsigned long long loads = 0;
    unsigned long long unloads = 0;
};

const Adapter* g_adapters[kMaxAdapters];
std::size_t g_adapter_count;
NameFilter g_filter;
Library g_libraries[kMaxLibraries];
std::size_t g_first_free_binding;  // or before it
std::atomic<unsigned long long> g_loads_seen;
unsigned long long g_unloads_seen;
std::size_t g_objects_seen;
constinit std::optional<ElfObject> g_linked_in;

LoaderCounts loader_counts() {
    LoaderCounts counts;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* context) {
            *static_cast<LoaderCounts*>(context) = {info->dlpi_adds, info->dlpi_subs};
            return 1;
        },
        &counts);
    return counts;
}

bool is_ifunc(const Symbol& symbol) { return ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC; }

void find_adapters(const Adapter& own) {
    g_adapters[g_adapter_count++] = &own;
    for_each_object([](const ElfObject& object) {
        const auto* adapter = static_cast<const Adapter*>(find_in(object, "taskscope_adapter"));
        if (adapter != nullptr && adapter->version == kAdapterVersion) g_adapters[g_adapter_count++] = adapter;
        return g_adapter_count == kMaxAdapters;
    });
    for (const Adapter* adapter : std::span(g_adapters, g_adapter_count)) adapter->list_names(g_filter);
}

bool is_still_loaded(const Library& library) {
    if (g_linked_in && library.object.symbols == g_linked_in->symbols) return true;
    bool loaded = false;
    for_each_object([&](const ElfObject& object) {
        if (object.symbols != library.object.symbols || object.segment_around(library.witness) == nullptr) return false;
        const Binding* binding = binding_of(object.address_of(*library.witness));
        loaded = binding != nullptr && binding->library == &library;
        return true;
    });
    return loaded;
}

void release_unloaded_libraries() {
    for (Library& library : g_libraries) {
        if (library.adapter == nullptr || is_still_loaded(library)) continue;
        library.adapter = nullptr;
        library.verdict = Library::Verdict::Unjudged;
        for (Binding& binding : taskscope_bindings) {
            if (binding.hook != nullptr && binding.library == &library) binding.hook = nullptr;
        }
        g_first_free_binding = 0;
    }
}

// Null if there is no room for another.
Library* library_for(const ElfObject& object, const Adapter* adapter) {
    Library* unused = nullptr;
    for (Library& library : g_libraries) {
        if (library.adapter == adapter && library.object.symbols == object.symbols) return &library;
        if (library.adapter == nullptr && unused == nullptr) unused = &library;
    }
    if (unused == nullptr) return nullptr;
    unused->object = object;
    unused->adapter = adapter;
    unused->witness = nullptr;
    return unused;
}

Binding* add_binding(Library& library, const Claim& claim, void* target) {
    while (g_first_free_binding < kThunkCount && taskscope_bindings[g_first_free_binding].hook != nullptr)
        ++g_first_free_binding;
    if (g_first_free_binding == kThunkCount) return nullptr;
    return new (&taskscope_bindings[g_first_free_binding]) Binding{claim.hook, target, &library, claim.detail, 0};
}

// A thunk has one target, so a resolver that changes its mind gets its way unobserved.
void* wrap_chosen_function(const Binding& resolver, void* chosen) {
    Binding& binding = taskscope_bindings[resolver.detail];
    void* known = nullptr;
    const bool first = std::atomic_ref(binding.target).compare_exchange_strong(known, chosen);
    return chosen != nullptr && (first || known == chosen) ? thunk_of(binding) : chosen;
}

// An indirect function's resolver is called just when the loader would have called it.
void resolve_indirect_function(Call& call) {
    const auto resolver = reinterpret_cast<void* (*)(Word, Word)>(call.binding->target);
    call.finish(reinterpret_cast<Word>(wrap_chosen_function(*call.binding, resolver(call.word(0), call.word(1)))));
}

// A function that the program holds may be in its own table too, for its shared libraries. Null for any other.
void* linked_in_thunk(const ElfObject& object, const Symbol& symbol) {
    if (!g_linked_in || *object.path != '\0' || object.symbols == g_linked_in->symbols) return nullptr;
    const Symbol* twin = g_linked_in->find(object.name_of(symbol), [&](const Symbol& listed) {
        const Binding* binding = binding_of(g_linked_in->address_of(listed));
        return binding != nullptr && binding->target == object.address_of(symbol);
    });
    return twin != nullptr ? g_linked_in->address_of(*twin) : nullptr;
}

// The definitions that are wrapped in one go.
class Round {
public:
    Round() = default;
    Round(const Round&) = delete;
    Round& operator=(const Round&) = delete;
    ~Round() {
        if (by_target_ != nullptr) munmap(by_target_, kSlots * sizeof *by_target_);
    }

    bool wrapped_any() const { return by_target_ != nullptr; }

    void wrap_definitions(const ElfObject& object) {
        if (object.segment_around(taskscope_thunks) != nullptr) return;
        Patcher patcher(object);
        Library* library = nullptr;
        const char* obstacle = nullptr;
        const auto wrap = [&](Symbol& symbol) {
            const bool is_code = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC || is_ifunc(symbol);
            if (obstacle != nullptr || !is_code || binding_of(object.address_of(symbol)) != nullptr) return;
            if (const void* thunk = linked_in_thunk(object, symbol)) {
                if (!patcher.write(symbol.st_value, reinterpret_cast<Word>(thunk) - object.base))
                    note_unseen(object.path, obstacle = kSymbolsProtected);
                return;
            }
            for (const Adapter* adapter : std::span(g_adapters, g_adapter_count)) {
                const Claim claim = adapter->claim(object, object.name_of(symbol));
                if (claim.hook == nullptr) continue;
                if (library == nullptr || library->adapter != adapter) library = library_for(object, adapter);
                obstacle = redirect(symbol, library, claim, patcher);
                // Without the loader's functions, only the rare library that has no start-up code is missed.
                if (obstacle != nullptr && adapter != g_adapters[0]) note_unseen(object.path, obstacle);
                return;
            }
        };
        object.for_each_definition([](std::uint32_t hash) { return g_filter.may_hold(hash); }, wrap);
        if (library != nullptr && library->witness == nullptr) library->adapter = nullptr;
    }

    void replace_addresses(const ElfObject& object) const {
        Patcher patcher(object);
        bool refused = false;
        for (const std::span<const Relocation> table : {object.data_relocations(), object.call_relocations()}) {
            for (const Relocation& relocation : table) {
                if (!holds_an_address(relocation)) continue;
                Word& place = *reinterpret_cast<Word*>(object.base + relocation.r_offset);
                if (void* thunk = thunk_for(reinterpret_cast<void*>(place), object, relocation))
                    refused |= !patcher.write(place, reinterpret_cast<Word>(thunk));
            }
        }
        if (refused) note_unseen("some functions", "the kernel forbids changing their callers' tables");
    }

private:
    static constexpr std::size_t kSlots = 2 * kThunkCount;

    static bool holds_an_address(const Relocation& relocation) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__)
        const bool address = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#else
        const bool address = type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#endif
        return address && ELF64_R_SYM(relocation.r_info) != 0 && relocation.r_offset % sizeof(Word) == 0;
    }

    // The slot of a binding to this target that `suits`, or else the empty one where it belongs.
    template <typename Suits>
    std::uint16_t& slot_of(const void* target, Suits suits) const {
        for (std::size_t slot = reinterpret_cast<Word>(target) * 0x9E3779B97F4A7C15 >> 49;; ++slot) {
            std::uint16_t& entry = by_target_[slot % kSlots];
            if (entry == 0 || (taskscope_bindings[entry - 1].target == target && suits(taskscope_bindings[entry - 1])))
                return entry;
        }
    }

    // Two names for one function share a thunk, so that their addresses stay equal.
    Binding* binding_for(const Symbol& symbol, Library& library, const Claim& claim) {
        void* target = library.object.address_of(symbol);
        std::uint16_t& entry = slot_of(target, [&](const Binding& known) {
            const Binding& called =
                is_ifunc(symbol) && known.hook == resolve_indirect_function ? taskscope_bindings[known.detail] : known;
            return called.hook == claim.hook && called.detail == claim.detail;
        });
        if (entry != 0) return &taskscope_bindings[entry - 1];
        Binding* binding = add_binding(library, claim, is_ifunc(symbol) ? nullptr : target);
        if (binding != nullptr && is_ifunc(symbol)) {
            has_indirect_functions_ = true;
            const auto called = static_cast<std::uint32_t>(binding - taskscope_bindings);
            binding = add_binding(library, {resolve_indirect_function, called}, target);
        }
        if (binding != nullptr) entry = static_cast<std::uint16_t>(binding - taskscope_bindings + 1);
        return binding;
    }

    // Returns why not, or null.
    const char* redirect(Symbol& symbol, Library* library, const Claim& claim, Patcher& patcher) {
        if (by_target_ == nullptr) {
            void* memory =
                mmap(nullptr, kSlots * sizeof *by_target_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (memory == MAP_FAILED) return "memory ran out";
            by_target_ = static_cast<std::uint16_t*>(memory);
        }
        if (library == nullptr) return "taskscope follows at most 256 libraries at once";
        const Binding* binding = binding_for(symbol, *library, claim);
        if (binding == nullptr) return "taskscope follows at most 16,384 functions at once";
        if (!patcher.write(symbol.st_value, reinterpret_cast<Word>(thunk_of(*binding)) - library->object.base))
            return kSymbolsProtected;
        library->witness = &symbol;
        return nullptr;
    }

    // What the loader would put there now, in place of this address; null if just the same.
    void* thunk_for(void* address, const ElfObject& referrer, const Relocation& relocation) const {
        const auto name = [&] { return referrer.name_of(referrer.symbols[ELF64_R_SYM(relocation.r_info)]); };
        const auto is_named_so = [&](const Binding& binding) {
            const ElfObject& definer = binding.library->object;
            return binding.hook != resolve_indirect_function && definer.find(name(), [&](const Symbol& symbol) {
                return definer.address_of(symbol) == thunk_of(binding);
            }) != nullptr;
        };
        if (const std::uint16_t entry = slot_of(address, is_named_so)) return thunk_of(taskscope_bindings[entry - 1]);
        if (!has_indirect_functions_) return nullptr;
        // A definer's own lazy slot points into the definer too, and so cannot be told from what a resolver chose.
        for (const Library& library : g_libraries) {
            const ElfObject& definer = library.object;
            if (library.adapter == nullptr || definer.symbols == referrer.symbols ||
                definer.segment_around(address) == nullptr)
                continue;
            const Symbol* symbol = definer.find(name(), is_ifunc);
            const Binding* resolver = symbol != nullptr ? binding_of(definer.address_of(*symbol)) : nullptr;
            if (resolver != nullptr) return wrap_chosen_function(*resolver, address);
        }
        return nullptr;
    }

    std::uint16_t* by_target_ = nullptr;  // indexes of bindings, from 1
    bool has_indirect_functions_ = false;
};

}  // namespace

bool objects_have_changed() { return loader_counts().loads != g_loads_seen.load(); }

void bind_new_objects(const Adapter& own) {
    Round round;
    if (g_adapter_count == 0) {
        find_adapters(own);
        g_linked_in = find_linked_in();
        if (g_linked_in) round.wrap_definitions(*g_linked_in);
    }
    const LoaderCounts counts = loader_counts();
    g_loads_seen = counts.loads;
    // New objects come last. After an unloading nothing tells which they are, but a second look changes nothing.
    if (counts.unloads != g_unloads_seen) {
        g_unloads_seen = counts.unloads;
        g_objects_seen = 0;
        release_unloaded_libraries();
    }
    std::size_t position = 0;
    for_each_object([&](const ElfObject& object) {
        if (position++ >= g_objects_seen) round.wrap_definitions(object);
        return false;
    });
    g_objects_seen = position;
    if (!round.wrapped_any()) return;
    for_each_object([&](const ElfObject& object) {
        round.replace_addresses(object);
        return false;
    });
}

Library* library_around(const Adapter& adapter, const void* address) {
    if (const Binding* binding = binding_of(address)) return binding->library;
    Library* found = nullptr;
    for_each_object([&](const ElfObject& object) {
        if (object.segment_around(address) == nullptr) return false;
        for (Library& library : g_libraries) {
            if (library.adapter == &adapter && library.object.symbols == object.symbols) found = &library;
        }
        return true;
    });
    return found;
}

}  // namespace taskscope::binding
