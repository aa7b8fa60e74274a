// LLVM's just-in-time compiler, which Numba uses, lists an ELF image of all that it has compiled, for debuggers.
// Another thread may change that list, so it is only read through the kernel.
#include <link.h>
#include <cstdlib>
#include <cstring>
#include <span>

#include "inproc/adapters/common/safe_read.hpp"
#include "inproc/adapters/gomp/loops.hpp"

namespace taskscope::adapters::gomp {
namespace {

struct ListedImage {
    const ListedImage* next;
    const ListedImage* previous;
    const char* bytes;
    std::uint64_t size;
};

struct ImageList {
    std::uint32_t version;
    std::uint32_t action;
    const ListedImage* changed;
    const ListedImage* first;
};

template <typename T>
bool read_into(T& value, const void* address) {
    return read_safely(address, &value, sizeof value);
}

// "_ZN8__main__3triB2v1..." -> "tri"
taskscope_name intern_last_name(char* symbol) {
    char* name = symbol;
    char* end = symbol + std::strlen(symbol);
    char* rest = std::strncmp(symbol, "_ZN", 3) == 0 ? symbol + 3 : end;
    for (const char* const limit = end; *rest >= '1' && *rest <= '9';) {
        char* text = nullptr;
        const unsigned long length = std::strtoul(rest, &text, 10);
        if (length > static_cast<unsigned long>(limit - text)) break;
        name = text;
        rest = end = text + length;
    }
    *end = '\0';
    return taskscope_intern(name);
}

taskscope_name name_in(const ListedImage& image, std::uintptr_t address) {
    ElfW(Ehdr) header{};
    if (!read_into(header, image.bytes) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return 0;
    const auto section = [&](std::size_t index) {
        ElfW(Shdr) found{};
        if (index < header.e_shnum) read_into(found, image.bytes + header.e_shoff + index * sizeof found);
        return found;
    };
    ElfW(Shdr) symbols{};
    std::size_t code_index = 0;
    for (std::size_t index = 1; index < header.e_shnum; ++index) {
        const ElfW(Shdr) each = section(index);
        if (each.sh_type == SHT_SYMTAB) symbols = each;
        if ((each.sh_flags & SHF_EXECINSTR) != 0 && address - each.sh_addr < each.sh_size) code_index = index;
    }
    if (code_index == 0) return 0;
    const std::uintptr_t offset = address - section(code_index).sh_addr;
    ElfW(Sym) symbol{};
    for (std::size_t at = 0; at < symbols.sh_size && read_into(symbol, image.bytes + symbols.sh_offset + at);
         at += sizeof symbol) {
        if (symbol.st_shndx != code_index || offset - symbol.st_value >= symbol.st_size) continue;
        char text[200] = {};
        const std::uint64_t start = section(symbols.sh_link).sh_offset + symbol.st_name;
        const std::uint64_t room = start < image.size ? image.size - start : 0;
        return read_safely(image.bytes + start, text, room < sizeof text ? room : sizeof text - 1)
                   ? intern_last_name(text)
                   : 0;
    }
    return 0;
}

}  // namespace

taskscope_name name_of_compiled_function(const void* address) {
    constexpr int kMostImages = 100'000;
    // Naming may ask the loader, so it waits until the walk over the objects is done.
    struct Lists {
        const void* found[4];
        std::size_t count;
    } lists{};
    binding::for_each_object([&](const binding::ElfObject& object) {
        if (const auto* symbol = object.find("__jit_debug_descriptor", [](const binding::Symbol&) { return true; }))
            lists.found[lists.count++] = object.address_of(*symbol);
        return lists.count == std::size(lists.found);
    });
    for (const void* place : std::span(lists.found, lists.count)) {
        ImageList list{};
        ListedImage image{read_into(list, place) ? list.first : nullptr, nullptr, nullptr, 0};
        for (int i = 0; i < kMostImages && image.next != nullptr && read_into(image, image.next); ++i) {
            if (const taskscope_name name = name_in(image, reinterpret_cast<std::uintptr_t>(address) - 1)) return name;
        }
    }
    return 0;
}

}  // namespace taskscope::adapters::gomp
