#include "record/relink/stubs.hpp"

#include <elf.h>
#include <cstddef>

#include "base/error.hpp"
#include "inproc/binding/linked_in.hpp"

namespace taskscope::relink {
namespace {

// A jump through the value of the table's symbol, in registers that no call preserves.
std::string jump_through(unsigned machine, std::size_t symbol) {
    const std::string slot = fmt::format(".Lsymbols+{}", symbol * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value));
    if (machine == EM_X86_64) return fmt::format("endbr64\njmp *{}(%rip)\n", slot);
    if (machine == EM_AARCH64) return fmt::format("hint 34\nadrp x16, {0}\nldr x16, [x16, :lo12:{0}]\nbr x16\n", slot);
    throw InputError("calls can be wrapped on x86-64 and 64-bit Arm only");
}

std::string global(const std::string& name, std::string_view type) {
    return fmt::format(".globl {0}\n.type {0}, %{1}\n{0}:\n", name, type);
}

std::string mark_of(const std::string& adapter) { return fmt::format("{}_{}", binding::kLinkedInTable, adapter); }

class Strings {
public:
    std::size_t add(const std::string& text) {
        const std::size_t offset = bytes_;
        for (const char c : text) listing_ += fmt::format("{},", static_cast<unsigned char>(c));
        listing_ += "0\n.byte ";
        bytes_ += text.size() + 1;
        return offset;
    }
    std::string listing() const { return ".byte 0\n.byte " + listing_ + "0\n"; }

private:
    std::string listing_;
    std::size_t bytes_ = 1;
};

}  // namespace

std::string stubs_of(const Trial& trial, const Selection& selection) {
    Strings strings;
    std::string code;
    std::string symbols = fmt::format(".zero {}\n", sizeof(Elf64_Sym));
    std::size_t count = 1;
    // The table is searched from its start, and most searches are for the first kind.
    for (const Names* names : {&selection.looked_up, &selection.wrapped}) {
        const bool wrapped = names == &selection.wrapped;
        for (const std::string& name : *names) {
            symbols +=
                fmt::format(".long {}\n.byte {}, 0\n.short 1\n.quad {}{}, 0\n", strings.add(name),
                            ELF64_ST_INFO(STB_GLOBAL, wrapped ? STT_FUNC : STT_OBJECT), wrapped ? "__real_" : "", name);
            if (wrapped)
                code += ".p2align 4\n" + global("__wrap_" + name, "function") + jump_through(trial.machine, count);
            ++count;
        }
    }
    std::string table = global(binding::kLinkedInTable, "object");
    for (const std::string& adapter : selection.adapters) table += global(mark_of(adapter), "object");
    table += fmt::format(".quad {}, .Lsymbols, {}, .Lstrings, {}, .Lcounts\n", DT_SYMTAB, DT_STRTAB, DT_HASH);
    if (!trial.mpi_soname.empty()) table += fmt::format(".quad {}, {}\n", DT_SONAME, strings.add(trial.mpi_soname));
    for (const std::string& library : trial.needed)
        table += fmt::format(".quad {}, {}\n", DT_NEEDED, strings.add(library));
    return fmt::format(
        ".text\n.cfi_startproc\n{}.cfi_endproc\n"
        ".data\n.p2align 3\n{}.quad 0, 0\n.Lsymbols:\n{}.Lcounts:\n.long 0, {}\n.Lstrings:\n{}"
        ".section .note.GNU-stack,\"\",%progbits\n",
        code, table, symbols, count, strings.listing());
}

// Those that a shared library refers to stay exported, though --wrap hides that reference from the linker.
std::string exports_of(const Trial& trial, const Selection& selection) {
    std::string names = fmt::format("{};\n", binding::kLinkedInTable);
    for (const std::string& adapter : selection.adapters) names += mark_of(adapter) + ";\n";
    for (const std::string& name : selection.wrapped) {
        if (trial.globals.at(name).exported) names += name + ";\n";
    }
    return "{\n" + names + "};\n";
}

}  // namespace taskscope::relink
