#include "recorder/names.hpp"

#include "recorder/definitions.hpp"
#include "recorder/modules.hpp"
#include "recorder/thread_log.hpp"
#include "wire/record_writer.hpp"

namespace taskscope::recorder {
namespace {

constexpr unsigned kSlotBits = 18;
constexpr std::uint32_t kSlotCount = 1U << kSlotBits;
using wire::kMaxNames;
static_assert(kMaxNames < kSlotCount / 2);

struct Key {
    const char* text;
    std::size_t text_bytes;
    const void* function;
    const void* site;

    bool operator==(const Key& other) const {
        return function == other.function && site == other.site && text_bytes == other.text_bytes &&
               (text_bytes == 0 || std::memcmp(text, other.text, text_bytes) == 0);
    }
};

struct Name {
    Key key;
    std::uint32_t id;
};

// Open addressing, never more than half full. Untouched pages of it cost nothing.
std::atomic<const Name*> g_slots[kSlotCount];
std::atomic<std::uint32_t> g_name_count;

std::uint32_t home_slot(const Key& key) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    std::uint64_t hash =
        reinterpret_cast<std::uintptr_t>(key.function) * 31 + reinterpret_cast<std::uintptr_t>(key.site);
    for (std::size_t i = 0; i < key.text_bytes; ++i) hash = hash * 131 + static_cast<unsigned char>(key.text[i]);
    return static_cast<std::uint32_t>(hash * kGoldenRatio >> (64 - kSlotBits));
}

// The name, or null with `slot` at the place where it belongs.
__attribute__((always_inline)) inline const Name* find(const Key& key, std::uint32_t& slot) {
    for (slot = home_slot(key);; slot = (slot + 1) % kSlotCount) {
        const Name* name = g_slots[slot].load(std::memory_order_acquire);
        if (name == nullptr || name->key == key) return name;
    }
}

__attribute__((noinline)) std::uint32_t define(Key key) {
    const Entry entry;
    if (entry.reentered() || !launcher_present() || g_name_count.load() == kMaxNames) return 0;
    const HostStateGuard host;
    const CodeLocation function = locate_code(key.function);
    const CodeLocation site = locate_code(key.site);

    const LockGuard guard(g_definitions_lock);
    std::uint32_t slot = 0;
    if (const Name* raced = find(key, slot)) return raced->id;
    if (g_name_count.load() == kMaxNames) return 0;
    auto* name = static_cast<Name*>(allocate_forever(sizeof(Name) + key.text_bytes));
    if (name == nullptr) return 0;
    char* text = reinterpret_cast<char*>(name + 1);
    std::memcpy(text, key.text, key.text_bytes);
    *name = {{text, key.text_bytes, key.function, key.site}, ++g_name_count};

    static wire::Word buffer[8 + wire::text_words(wire::kMaxTextBytes)];
    add_definition(wire::RecordWriter(buffer, wire::RecordType::Name, name->id)
                       .word(define_module(function))
                       .wide(function.offset)
                       .word(define_module(site))
                       .wide(site.offset)
                       .text(text, key.text_bytes)
                       .words());
    g_slots[slot].store(name, std::memory_order_release);
    return name->id;
}

}  // namespace

std::uint32_t intern(const char* text, const void* function, const void* site) {
    const Key key{text != nullptr ? text : "", text != nullptr ? strnlen(text, wire::kMaxTextBytes) : 0, function,
                  site};
    if (key.text_bytes == 0 && function == nullptr && site == nullptr) return 0;
    std::uint32_t slot = 0;
    const Name* name = find(key, slot);
    return name != nullptr ? name->id : define(key);
}

}  // namespace taskscope::recorder
