#include "inproc/adapters/common/callers.hpp"

#include <link.h>
#include <algorithm>
#include <cstring>
#include <span>

#include "inproc/adapters/common/memo.hpp"

namespace taskscope::adapters {
namespace {

using Byte = unsigned char;

struct Module {
    bool found = false;
    const Byte* unwind_index = nullptr;  // .eh_frame_hdr
};

Module module_around(const void* address) {
    struct Search {
        std::uintptr_t address;
        Module module;
    } search{reinterpret_cast<std::uintptr_t>(address), {}};
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* context) {
            auto& [wanted, module] = *static_cast<Search*>(context);
            module = {};
            for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
                const std::uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
                module.found |= segment.p_type == PT_LOAD && wanted - begin < segment.p_memsz;
                if (segment.p_type == PT_GNU_EH_FRAME) module.unwind_index = reinterpret_cast<const Byte*>(begin);
            }
            return module.found ? 1 : 0;
        },
        &search);
    return search.module.found ? search.module : Module();
}

struct Reader {
    const Byte* at;

    template <typename T>
    T fixed() {
        T value;
        std::memcpy(&value, at, sizeof value);
        at += sizeof value;
        return value;
    }
    // A signed one is skipped just as well.
    std::uint64_t leb128() {
        std::uint64_t value = 0;
        for (unsigned shift = 0;; shift += 7) {
            value |= std::uint64_t{*at & 0x7FU} << shift % 64;
            if ((*at++ & 0x80) == 0) return value;
        }
    }
    void skip_block() {
        const std::uint64_t size = leb128();
        at += size;
    }
};

// In x86-64's numbering.
constexpr std::uint32_t kFramePointer = 6;
constexpr std::uint32_t kStackPointer = 7;
constexpr std::uint32_t kReturnAddress = 16;

// The frame ends so far above that register, and has the return address on top.
struct FrameRule {
    std::uint32_t base = 0;
    std::uint64_t offset = 0;
};

// Runs call frame instructions, as far as they concern the frame's address.
class RuleFinder {
public:
    explicit RuleFinder(std::uint64_t bytes_into_function) : wanted_(bytes_into_function) {}

    // False at anything that a compiler's ordinary function does not have.
    bool run(Reader code, const Byte* end) {
        while (code.at < end && location_ <= wanted_) {
            if (!step(code)) return false;
        }
        return true;
    }

    FrameRule rule;

private:
    bool step(Reader& code) {
        const Byte operation = code.fixed<Byte>();
        switch (operation >= 0x40 ? operation & 0xC0 : operation) {
            case 0x00:                                                   // nop
            case 0xC0: break;                                            // restore
            case 0x40: location_ += operation & 0x3FU; break;            // advance_loc
            case 0x02: location_ += code.fixed<std::uint8_t>(); break;   // advance_loc1
            case 0x03: location_ += code.fixed<std::uint16_t>(); break;  // advance_loc2
            case 0x04: location_ += code.fixed<std::uint32_t>(); break;  // advance_loc4
            case 0x80:                                                   // offset
            case 0x2E: code.leb128(); break;                             // GNU_args_size
            case 0x0A:                                                   // remember_state
                if (depth_ == std::size(remembered_)) return false;
                remembered_[depth_++] = rule;
                break;
            case 0x0B:  // restore_state
                if (depth_ == 0) return false;
                rule = remembered_[--depth_];
                break;
            case 0x0C: rule = {static_cast<std::uint32_t>(code.leb128()), code.leb128()}; break;  // def_cfa
            case 0x0D: rule.base = static_cast<std::uint32_t>(code.leb128()); break;              // def_cfa_register
            case 0x0E: rule.offset = code.leb128(); break;                                        // def_cfa_offset
            default: return false;
        }
        return true;
    }

    std::uint64_t wanted_;
    std::uint64_t location_ = 0;
    FrameRule remembered_[4];
    std::size_t depth_ = 0;
};

// Every usual linker writes its index, and each function's range, as 32-bit distances.
FrameRule rule_at(const Byte* address) {
    constexpr Byte kUsualIndex[] = {1, 0x1B, 0x03, 0x3B};
    struct Entry {
        std::int32_t function;
        std::int32_t description;
    };
    const Byte* index = module_around(address).unwind_index;
    if (index == nullptr || std::memcmp(index, kUsualIndex, sizeof kUsualIndex) != 0) return {};
    const std::span entries(reinterpret_cast<const Entry*>(index + 12), Reader{index + 8}.fixed<std::uint32_t>());
    const auto after = std::partition_point(entries.begin(), entries.end(),
                                            [&](const Entry& entry) { return index + entry.function <= address; });
    if (after == entries.begin()) return {};
    const Byte* function = index + after[-1].function;

    Reader own{index + after[-1].description};
    const auto own_size = own.fixed<std::uint32_t>();
    const Byte* own_start = own.at;
    Reader common{own_start - own.fixed<std::uint32_t>()};
    const Byte* stated_start = own.at;
    stated_start += own.fixed<std::int32_t>();
    const auto into_function = static_cast<std::uint64_t>(address - function);
    if (stated_start != function || into_function >= own.fixed<std::uint32_t>()) return {};

    const auto common_size = common.fixed<std::uint32_t>();
    const Byte* common_end = common.at + common_size;
    common.at += 5;  // its id and version
    if (*common.at != 'z') return {};
    common.at += std::strlen(reinterpret_cast<const char*>(common.at)) + 1;
    const std::uint64_t code_alignment = common.leb128();
    common.leb128();
    if (code_alignment != 1 || common.leb128() != kReturnAddress) return {};
    common.skip_block();
    own.skip_block();
    RuleFinder finder(into_function);
    return finder.run(common, common_end) && finder.run(own, own_start + own_size) ? finder.rule : FrameRule();
}

Memo g_frame_rules;
Memo g_caller_names;

// Null unless the unwind tables tell where it is.
const void* return_address_of(const CallFrame& frame) {
#if defined(__x86_64__)
    constexpr bool kKnowsFrames = true;
#else
    constexpr bool kKnowsFrames = false;
#endif
    if (!kKnowsFrames || frame.stack_pointer == 0) return nullptr;
    // The offset, with the lowest bit set if it counts from the frame pointer.
    const std::uint32_t packed = g_frame_rules.of(reinterpret_cast<std::uintptr_t>(frame.site), [&] {
        const auto [base, offset] = rule_at(static_cast<const Byte*>(frame.site) - 1);
        const bool usual = (base == kStackPointer || base == kFramePointer) && offset % 8 == 0 && offset >> 31 == 0;
        return usual ? static_cast<std::uint32_t>(offset) | (base == kFramePointer ? 1 : 0) : 0;
    });
    if (packed < 8) return nullptr;
    const std::uintptr_t end = ((packed & 1) != 0 ? frame.frame_pointer : frame.stack_pointer) + (packed & ~1U);
    return end > frame.stack_pointer ? reinterpret_cast<const void* const*>(end)[-1] : nullptr;
}

}  // namespace

taskscope_name name_of_caller(const CallFrame& frame, taskscope_name (*name_outside_modules)(const void*)) {
    if (frame.site == nullptr) return 0;
    const void* outer = return_address_of(frame);
    constexpr std::uintptr_t kOddFactor = 0x9E3779B1;
    const std::uintptr_t key =
        reinterpret_cast<std::uintptr_t>(frame.site) * kOddFactor + reinterpret_cast<std::uintptr_t>(outer);
    return g_caller_names.of(key, [&] {
        const bool outside = outer != nullptr && name_outside_modules != nullptr && !module_around(outer).found;
        const taskscope_name compiled = outside ? name_outside_modules(outer) : 0;
        return compiled != 0 ? compiled : taskscope_intern_caller(frame.site, outer);
    });
}

}  // namespace taskscope::adapters
