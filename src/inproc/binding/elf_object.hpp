// A program or shared library as the loader has mapped it.
#pragma once

#include <link.h>
#include <taskscope/taskscope.h>
#include <cstdint>
#include <cstring>
#include <span>

namespace taskscope::binding {

using Symbol = ElfW(Sym);
using Segment = ElfW(Phdr);
using Relocation = ElfW(Rela);

// That of DT_GNU_HASH. `start` is the hash of what comes before the text.
constexpr std::uint32_t name_hash(const char* text, std::uint32_t start = 5381) {
    for (; *text != '\0'; ++text) start = start * 33 + static_cast<unsigned char>(*text);
    return start;
}

struct ElfObject {
    const char* path;  // empty for the program
    std::uintptr_t base;
    const Segment* segments;
    std::size_t segment_count;
    const ElfW(Dyn) * dynamic;
    Symbol* symbols;
    const char* names;
    const std::uint32_t* gnu_hash;
    const std::uint32_t* old_hash;

    TASKSCOPE_API static ElfObject of(const dl_phdr_info& info);

    const char* name_of(const Symbol& symbol) const { return names + symbol.st_name; }
    void* address_of(const Symbol& symbol) const { return reinterpret_cast<void*>(base + symbol.st_value); }
    const Segment* segment_around(const void* address, ElfW(Word) type = PT_LOAD) const;
    TASKSCOPE_API const char* soname() const;  // empty if it has none
    bool answers_to(const char* needed) const;
    // All but the relative ones, which name no symbol.
    std::span<const Relocation> data_relocations() const;
    std::span<const Relocation> call_relocations() const;

    // Calls `visit(symbol)` for each definition whose hash, less its lowest bit, is `wanted`.
    template <typename Wanted, typename Visit>
    void for_each_definition(Wanted wanted, Visit visit) const {
        const std::uint32_t* hashes = gnu_hash != nullptr ? chains() : nullptr;
        for (std::size_t i = gnu_hash != nullptr ? gnu_hash[1] : 1, end = symbol_count(); i < end; ++i) {
            if (wanted(hashes != nullptr ? hashes[i] : name_hash(name_of(symbols[i]))) && is_defined(symbols[i]))
                visit(symbols[i]);
        }
    }

    // The first version of the name that `suits`, or null.
    template <typename Suits>
    Symbol* find(const char* name, Suits suits) const {
        const auto is_it = [&](const Symbol& symbol) {
            return is_defined(symbol) && std::strcmp(name_of(symbol), name) == 0 && suits(symbol);
        };
        if (gnu_hash == nullptr) {
            for (Symbol& symbol : std::span(symbols, symbol_count())) {
                if (is_it(symbol)) return &symbol;
            }
            return nullptr;
        }
        const std::uint32_t hash = name_hash(name);
        for (std::uint32_t i = gnu_hash[0] != 0 ? buckets()[hash % gnu_hash[0]] : 0; i != 0; ++i) {
            if ((chains()[i] | 1) == (hash | 1) && is_it(symbols[i])) return &symbols[i];
            if ((chains()[i] & 1) != 0) break;
        }
        return nullptr;
    }
    bool defines(const char* name) const {
        return find(name, [](const Symbol& /*any*/) { return true; }) != nullptr;
    }

private:
    static bool is_defined(const Symbol& symbol) { return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS; }
    const std::uint32_t* buckets() const { return gnu_hash + 4 + gnu_hash[2] * (sizeof(ElfW(Addr)) / 4); }
    const std::uint32_t* chains() const { return buckets() + gnu_hash[0] - gnu_hash[1]; }

    std::size_t symbol_count() const {
        if (gnu_hash == nullptr) return old_hash != nullptr ? old_hash[1] : 0;
        std::size_t last = 0;
        for (std::size_t bucket = gnu_hash[0]; bucket > 0 && last == 0; --bucket) last = buckets()[bucket - 1];
        if (last == 0) return 0;
        while ((chains()[last] & 1) == 0) ++last;
        return last + 1;
    }
    std::uintptr_t entry(ElfW(Sxword) tag) const;
    template <typename T>
    T* table(ElfW(Sxword) tag) const;
};

// Calls `visit(object)` in the order of loading, until it returns true. Nothing is unloaded meanwhile.
template <typename Visit>
void for_each_object(Visit visit) {
    dl_iterate_phdr([](dl_phdr_info* info, std::size_t /*size*/,
                       void* context) { return (*static_cast<Visit*>(context))(ElfObject::of(*info)) ? 1 : 0; },
                    &visit);
}

}  // namespace taskscope::binding
