// What even a stripped binary tells of its code: where it is loaded, where functions start, and how to leave a frame.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

struct Elf;
struct Dwarf_CFI_s;

namespace taskscope::symbols {

// DWARF's numbers of the registers that unwinding follows.
#if defined(__aarch64__)
inline constexpr unsigned kStackRegister = 31, kFrameRegister = 29, kReturnRegister = 30;
#else
inline constexpr unsigned kStackRegister = 7, kFrameRegister = 6, kReturnRegister = 16;
#endif

// The caller's stack pointer is the frame's address; the saved registers lie at offsets from that.
struct FrameRule {
    bool from_frame_pointer = false;  // otherwise from the stack pointer
    std::int64_t offset = 0;
    bool realigned = false;  // that place holds the frame's address, and the frame pointer points at its caller's
    std::optional<std::int64_t> return_address;  // none while it is still in its register
    std::optional<std::int64_t> frame_pointer;   // likewise
};

class CodeLayout {
public:
    // Knows nothing if the file is gone, or no longer has this build id.
    CodeLayout(const std::string& path, const std::string& build_id);

    bool has_debug_information() const { return has_debug_information_; }
    // As in the file's symbols.
    std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const;
    // By the unwinder's table; without one, the address itself.
    std::uint64_t function_start(std::uint64_t address) const;
    // None in a thread's first function, and for code that has no rule, or one that needs other registers.
    const std::optional<FrameRule>& frame_rule(std::uint64_t file_offset);

private:
    struct Segment {
        std::uint64_t file_offset;
        std::uint64_t size;
        std::uint64_t address;
    };

    void read_function_table(const Segment& header);

    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
    std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)> frames_;
    std::vector<Segment> segments_;
    std::uint64_t table_base_ = 0;
    std::span<const std::array<std::int32_t, 2>> functions_;  // the first of each is its start, from the base
    bool has_debug_information_ = false;
    std::unordered_map<std::uint64_t, std::optional<FrameRule>> rules_;
};

}  // namespace taskscope::symbols
