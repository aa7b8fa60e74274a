#include "record/symbols/code_layout.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/file.hpp"

namespace taskscope::symbols {
namespace {

bool has_build_id(Elf* elf, const std::string& wanted) {
    const void* id = nullptr;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return size > 0 && wanted == std::string_view(static_cast<const char*>(id), static_cast<std::size_t>(size));
}

bool has_section(Elf* elf, std::string_view wanted) {
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header;
        const char* name = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (name != nullptr && name == wanted) return true;
    }
    return false;
}

std::optional<std::int64_t> saved_at(Dwarf_Frame* frame, unsigned number) {
    Dwarf_Op room[3];
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_register(frame, static_cast<int>(number), room, &steps, &count) != 0 || count == 0 || count > 2 ||
        steps[0].atom != DW_OP_call_frame_cfa || (count == 2 && steps[1].atom != DW_OP_plus_uconst))
        return std::nullopt;
    return count == 2 ? static_cast<std::int64_t>(steps[1].number) : 0;
}

std::optional<FrameRule> rule_of(Dwarf_Frame* frame) {
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count == 0 || count > 2 ||
        (count == 2 && steps[1].atom != DW_OP_deref))
        return std::nullopt;
    const bool spelled_out = steps[0].atom == DW_OP_bregx;
    const Dwarf_Word base = spelled_out ? steps[0].number : Dwarf_Word{steps[0].atom} - DW_OP_breg0;
    if (base != kStackRegister && base != kFrameRegister) return std::nullopt;
    return FrameRule{base == kFrameRegister,
                     static_cast<std::int64_t>(spelled_out ? steps[0].number2 : steps[0].number), count == 2,
                     saved_at(frame, kReturnRegister), saved_at(frame, kFrameRegister)};
}

}  // namespace

CodeLayout::CodeLayout(const std::string& path, const std::string& build_id)
    : elf_(nullptr, elf_end), frames_(nullptr, dwarf_cfi_end) {
    elf_version(EV_CURRENT);
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    elf_.reset(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr));
    if (!elf_ || elf_kind(elf_.get()) != ELF_K_ELF || elf_cntl(elf_.get(), ELF_C_FDREAD) != 0 ||
        (!build_id.empty() && !has_build_id(elf_.get(), build_id)))
        return;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i) {
        const Segment segment{header.p_offset, header.p_filesz, header.p_vaddr};
        if (header.p_type == PT_LOAD) segments_.push_back(segment);
        if (header.p_type == PT_GNU_EH_FRAME) read_function_table(segment);
    }
    has_debug_information_ = has_section(elf_.get(), ".debug_info");
}

// .eh_frame_hdr, in the one encoding that linkers write.
void CodeLayout::read_function_table(const Segment& header) {
    constexpr unsigned char kEncodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                            DW_EH_PE_datarel | DW_EH_PE_sdata4};
    constexpr std::size_t kHeaderBytes = 12;
    using Entry = decltype(functions_)::element_type;
    std::size_t size = 0;
    const char* file = elf_rawfile(elf_.get(), &size);
    if (file == nullptr || header.file_offset > size || header.size > size - header.file_offset ||
        header.size < kHeaderBytes || header.file_offset % alignof(Entry) != 0 ||
        std::memcmp(file + header.file_offset, kEncodings, sizeof kEncodings) != 0)
        return;
    std::uint32_t count = 0;
    std::memcpy(&count, file + header.file_offset + kHeaderBytes - sizeof count, sizeof count);
    table_base_ = header.address;
    functions_ = {reinterpret_cast<Entry*>(file + header.file_offset + kHeaderBytes),
                  std::min<std::size_t>(count, (header.size - kHeaderBytes) / sizeof(Entry))};
}

std::optional<std::uint64_t> CodeLayout::address_of(std::uint64_t file_offset) const {
    for (const Segment& segment : segments_) {
        if (file_offset - segment.file_offset < segment.size)
            return file_offset - segment.file_offset + segment.address;
    }
    return std::nullopt;
}

std::uint64_t CodeLayout::function_start(std::uint64_t address) const {
    const auto start_of = [&](const auto& entry) { return table_base_ + static_cast<std::uint64_t>(entry[0]); };
    const auto after = std::partition_point(functions_.begin(), functions_.end(),
                                            [&](const auto& entry) { return start_of(entry) <= address; });
    return after != functions_.begin() ? start_of(*std::prev(after)) : address;
}

const std::optional<FrameRule>& CodeLayout::frame_rule(std::uint64_t file_offset) {
    const auto [known, added] = rules_.try_emplace(file_offset);
    const std::optional<std::uint64_t> address = added ? address_of(file_offset) : std::nullopt;
    if (address && !frames_) frames_.reset(dwarf_getcfi_elf(elf_.get()));
    if (Dwarf_Frame* frame = nullptr; address && dwarf_cfi_addrframe(frames_.get(), *address, &frame) == 0) {
        known->second = rule_of(frame);
        std::free(frame);
    }
    return known->second;
}

}  // namespace taskscope::symbols
