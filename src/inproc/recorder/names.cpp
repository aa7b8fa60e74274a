#include "inproc/recorder/names.hpp"

#include <dlfcn.h>
#include <cstdio>

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/modules.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/record_writer.hpp"

namespace taskscope::recorder {
namespace {

using wire::kMaxNames;

// Most programs have few names, so those lie close together; the rest go to a table that has room for all.
constexpr unsigned kFirstSlotBits = 12;
constexpr unsigned kRestSlotBits = 21;
constexpr std::uint32_t kFirstNames = (1U << kFirstSlotBits) / 2;
static_assert(kMaxNames < (1U << kRestSlotBits) / 2);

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
    std::atomic<const char*> spelled_code;
};

using Slot = std::atomic<Name*>;

// Open addressing, never more than half full.
Slot g_first_slots[1U << kFirstSlotBits];
SparseArray<Slot, std::size_t{1} << kRestSlotBits> g_rest_slots;
Slot g_first_by_id[kFirstNames + 1];
SparseArray<Slot, kMaxNames + 1> g_rest_by_id;
std::atomic<std::uint32_t> g_name_count;

std::uint64_t hash_of(const Key& key) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    std::uint64_t hash =
        reinterpret_cast<std::uintptr_t>(key.function) * 31 + reinterpret_cast<std::uintptr_t>(key.site);
    for (std::size_t i = 0; i < key.text_bytes; ++i) hash = hash * 131 + static_cast<unsigned char>(key.text[i]);
    return hash * kGoldenRatio;
}

// The name's slot, or the empty one where it belongs.
template <unsigned Bits>
__attribute__((always_inline)) inline Name* probe(Slot* slots, const Key& key, Slot*& place) {
    for (std::uint64_t slot = hash_of(key) >> (64 - Bits);; slot = (slot + 1) % (1U << Bits)) {
        place = &slots[slot];
        Name* name = place->load(std::memory_order_acquire);
        if (name == nullptr || name->key == key) return name;
    }
}

// The name; or null, with `place` where it belongs, or null too if there is no memory for that.
__attribute__((always_inline)) inline Name* find(const Key& key, Slot*& place) {
    Name* name = probe<kFirstSlotBits>(g_first_slots, key, place);
    if (name != nullptr || g_name_count.load() < kFirstNames) return name;
    place = nullptr;
    Slot* rest = g_rest_slots.get();
    return rest != nullptr ? probe<kRestSlotBits>(rest, key, place) : nullptr;
}

Slot* slot_of_id(std::uint32_t id) {
    Slot* slots = id <= kFirstNames ? g_first_by_id : g_rest_by_id.get();
    return slots != nullptr ? slots + id : nullptr;
}

Name* name_of(std::uint32_t id) {
    const Slot* slot = id <= g_name_count.load() ? slot_of_id(id) : nullptr;
    return slot != nullptr ? slot->load() : nullptr;
}

void publish(const Name& name, const CodeLocation& function, const CodeLocation& site) {
    static wire::Word buffer[8 + wire::text_words(wire::kMaxTextBytes)];
    add_definition(wire::RecordWriter(buffer, wire::RecordType::Name, name.id)
                       .word(define_module(function))
                       .wide(function.offset)
                       .word(define_module(site))
                       .wide(site.offset)
                       .text(name.key.text, name.key.text_bytes)
                       .words());
}

__attribute__((noinline)) std::uint32_t add_name(Key key) {
    const Entry entry;
    if (entry.reentered() || g_name_count.load() == kMaxNames) return 0;
    const bool recording = is_recording();
    const HostStateGuard host;
    const CodeLocation function = locate_code(key.function);
    const CodeLocation site = locate_code(key.site);

    const LockGuard guard(g_definitions_lock);
    Slot* place = nullptr;
    if (const Name* raced = find(key, place)) return raced->id;
    const std::uint32_t id = g_name_count.load() + 1;
    Slot* by_id = id <= kMaxNames && place != nullptr ? slot_of_id(id) : nullptr;
    auto* name = by_id != nullptr ? static_cast<Name*>(allocate_forever(sizeof(Name) + key.text_bytes + 1)) : nullptr;
    if (name == nullptr) return 0;
    name->key = key;
    name->key.text = static_cast<char*>(std::memcpy(reinterpret_cast<char*>(name + 1), key.text, key.text_bytes));
    name->id = id;
    if (recording) publish(*name, function, site);
    by_id->store(name);
    g_name_count.store(id);
    place->store(name, std::memory_order_release);
    return id;
}

const char* spell_code(const Key& key) {
    const Entry entry;
    if (entry.reentered()) return nullptr;
    const HostStateGuard host;
    Dl_info function{};
    Dl_info site{};
    dladdr(key.function, &function);
    dladdr(key.site, &site);
    const Dl_info& module = key.function != nullptr ? function : site;
    const char* path = module.dli_fname != nullptr ? module.dli_fname : "";
    const char* slash = std::strrchr(path, '/');
    const auto address = reinterpret_cast<std::uintptr_t>(key.function != nullptr ? key.function : key.site);
    constexpr std::size_t kBytes = 256;
    const LockGuard guard(g_definitions_lock);
    auto* text = static_cast<char*>(allocate_forever(kBytes));
    if (text == nullptr) return nullptr;
    if (const char* symbol = function.dli_sname != nullptr ? function.dli_sname : site.dli_sname) {
        static_cast<void>(std::snprintf(text, kBytes, "%s", symbol));
    } else {
        static_cast<void>(std::snprintf(text, kBytes, "%s+%#zx", slash != nullptr ? slash + 1 : path,
                                        address - reinterpret_cast<std::uintptr_t>(module.dli_fbase)));
    }
    return text;
}

}  // namespace

const char* text_of(std::uint32_t id) {
    Name* name = name_of(id);
    if (name == nullptr || name->key.text_bytes > 0) return name != nullptr ? name->key.text : "";
    if (name->spelled_code.load() == nullptr) name->spelled_code.store(spell_code(name->key));
    return name->spelled_code.load() != nullptr ? name->spelled_code.load() : "";
}

const void* function_of(std::uint32_t id) {
    const Name* name = name_of(id);
    return name != nullptr ? name->key.function : nullptr;
}

bool is_filtered_out(std::uint32_t id) {
    const wire::PoolHeader* pool = in_mode(mode::kFilter) && id < wire::kFilterableNames ? existing_pool() : nullptr;
    return pool != nullptr && (pool->filtered_out[id / 64].load(std::memory_order_relaxed) >> id % 64 & 1) != 0;
}

std::uint32_t intern(const char* text, const void* function, const void* site) {
    const Key key{text != nullptr ? text : "", text != nullptr ? strnlen(text, wire::kMaxTextBytes) : 0, function,
                  site};
    if (key.text_bytes == 0 && function == nullptr && site == nullptr) return 0;
    Slot* place = nullptr;
    const Name* name = find(key, place);
    return name != nullptr ? name->id : add_name(key);
}

}  // namespace taskscope::recorder
