// GCC tells libgomp neither where a `single` ends nor where a static loop begins. On one thread, a `single` with its
// barrier then looks just like `single nowait` followed by a loop. The few instructions after the call tell them apart.
#include <cstring>

#include "inproc/adapters/common/memo.hpp"
#include "inproc/adapters/common/safe_read.hpp"
#include "inproc/adapters/gomp/loops.hpp"

namespace taskscope::adapters::gomp {
namespace {

// What is needed of an instruction of x86-64.
struct Instruction {
    enum class Kind : std::uint8_t { Unknown, Plain, TestsResult, ComparesResult, Branch, Jump, Call, Divides };

    Kind kind = Kind::Unknown;
    std::uintptr_t next = 0;
    std::uintptr_t target = 0;  // of an indirect call, its slot
    unsigned condition = 0;
};

// With the register and address that follow the operation.
std::size_t operand_bytes(const unsigned char* operands) {
    const unsigned mode = operands[0] >> 6;
    if (mode == 3) return 1;
    const bool indexed = operands[0] % 8 == 4;
    const bool wide = mode == 2 || (mode == 0 && operands[indexed ? 1 : 0] % 8 == 5);
    return (indexed ? 2U : 1U) + (wide ? 4 : mode);
}

// What works out a loop's bounds and a thread's share of them: moves, and arithmetic on integers.
Instruction computation_at(std::uintptr_t address, const unsigned char* bytes) {
    using enum Instruction::Kind;
    const unsigned char* at = bytes;
    const bool has_prefix = *at == 0x66 || *at == 0xF2 || *at == 0xF3;
    at += has_prefix ? 1 : 0;
    at += *at >> 4 == 4 ? 1 : 0;
    const unsigned char operation = *at++;
    const auto ending = [&](std::size_t more) {
        return Instruction{Plain, address + static_cast<std::uintptr_t>(at - bytes) + more};
    };
    const auto is_among = [](unsigned char byte, const char* all) { return byte != 0 && std::strchr(all, byte); };
    if (operation == 0x0F) {
        // Conditional and widening moves, products, padding, and moves of floating-point values.
        const unsigned char second = *at++;
        const bool known = second >> 4 == 4 || is_among(second, "\x10\x11\x1F\x28\x29\x57\x6E\x7E\xAF\xB6\xB7\xEF");
        return known ? ending(operand_bytes(at)) : Instruction{};
    }
    if (has_prefix) return {};
    if (operation == 0x98 || operation == 0x99 || operation == 0x90) return ending(0);
    if (operation == 0xF7 && *at / 8 % 8 >= 6) return {Divides};
    if ((operation < 0x40 && (operation % 8 == 1 || operation % 8 == 3)) ||
        is_among(operation, "\x63\x85\x89\x8B\x8D\xD1"))
        return ending(operand_bytes(at));
    if (operation == 0xFF && *at / 8 % 8 < 2) return ending(operand_bytes(at));
    if (is_among(operation, "\x6B\x83\xC1")) return ending(operand_bytes(at) + 1);
    if (is_among(operation, "\x69\x81\xC7")) return ending(operand_bytes(at) + 4);
    const bool is_narrow = bytes[0] >> 3 != 0x48 >> 3;
    return operation >> 3 == 0xB8 >> 3 ? ending(is_narrow ? 4 : 8) : Instruction{};
}

Instruction instruction_at(std::uintptr_t address) {
    using enum Instruction::Kind;
    unsigned char bytes[16] = {};
    if (!read_safely(reinterpret_cast<const void*>(address), bytes, sizeof bytes)) return {};
    const auto leading_to = [&](Instruction::Kind kind, std::size_t size, unsigned condition = 0) {
        std::int32_t distance = static_cast<std::int8_t>(bytes[1]);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
        if (size > 2) std::memcpy(&distance, bytes + size - sizeof distance, sizeof distance);
        return Instruction{kind, address + size, address + size + static_cast<std::uintptr_t>(distance), condition};
    };
    if (bytes[0] == 0x84 && bytes[1] == 0xC0) return {TestsResult, address + 2};
    if (bytes[0] == 0x3C && bytes[1] == 1) return {ComparesResult, address + 2};
    if (bytes[0] >> 4 == 7) return leading_to(Branch, 2, bytes[0] % 16U);
    if (bytes[0] == 0x0F && bytes[1] >> 4 == 8) return leading_to(Branch, 6, bytes[1] % 16U);
    if (bytes[0] == 0xEB || bytes[0] == 0xE9) return leading_to(Jump, bytes[0] == 0xEB ? 2 : 5);
    if (bytes[0] == 0xE8) return leading_to(Call, 5);
    if (bytes[0] == 0xFF && bytes[1] == 0x15) return leading_to(Call, 6);

    return computation_at(address, bytes);
}

// Where the threads go on that are not chosen; 0 if that is not plain to see.
std::uintptr_t past_the_single(std::uintptr_t site) {
    using enum Instruction::Kind;
    constexpr unsigned kIfEqual = 4;
    const Instruction test = instruction_at(site);
    if (test.kind != TestsResult && test.kind != ComparesResult) return 0;
    const Instruction branch = instruction_at(test.next);
    if (branch.kind != Branch || branch.condition / 2 != kIfEqual / 2) return 0;
    return (branch.condition == kIfEqual) == (test.kind == TestsResult) ? branch.target : branch.next;
}

bool finds_work(std::uintptr_t single_site, std::uintptr_t barrier_site) {
    using enum Instruction::Kind;
    constexpr int kMostInstructions = 32;
    Instruction barrier = instruction_at(barrier_site - 5);
    if (barrier.kind != Call) barrier = instruction_at(barrier_site - 6);
    if (barrier.kind != Call || barrier.next != barrier_site) return false;
    std::uintptr_t address = past_the_single(single_site);
    for (int i = 0; i < kMostInstructions && address != 0; ++i) {
        const Instruction instruction = instruction_at(address);
        if (instruction.kind == Branch || instruction.kind == Divides) return true;
        if (instruction.kind == Call) return instruction.target != barrier.target;
        address = instruction.kind == Jump ? instruction.target : instruction.next;
    }
    return false;
}

Memo g_singles;

}  // namespace

bool has_work_between(const void* single_site, const void* barrier_site) {
#if defined(__x86_64__)
    constexpr bool kReadsCode = true;
#else
    constexpr bool kReadsCode = false;
#endif
    const auto single = reinterpret_cast<std::uintptr_t>(single_site);
    const auto work_out = [&] { return finds_work(single, reinterpret_cast<std::uintptr_t>(barrier_site)) ? 1U : 0U; };
    return kReadsCode && g_singles.of(single, work_out) != 0;
}

}  // namespace taskscope::adapters::gomp
