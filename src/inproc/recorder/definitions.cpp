#include "inproc/recorder/definitions.hpp"

#include "inproc/recorder/arena.hpp"
#include "inproc/recorder/connection.hpp"

namespace taskscope::recorder {

YieldingLock g_definitions_lock;

namespace {

struct Definition {
    Definition* next;
    std::size_t size_words;

    wire::Word* words() { return reinterpret_cast<wire::Word*>(this + 1); }
};

Arena g_arena;
Definition* g_first;
Definition** g_tail = &g_first;
std::atomic<Definition*> g_unpublished;
wire::Chunk* g_chunk;
std::uint32_t g_chunk_words;
std::uint64_t g_published_words;

bool make_room(std::size_t words) {
    if (g_chunk != nullptr && g_chunk_words + words <= wire::Chunk::kCapacityWords) return true;
    const wire::StreamPosition position{g_published_words, 0, 0};
    // The full chunk is sealed only once there is another, so that a failure leaves nothing half done.
    wire::Chunk* next = open_chunk(wire::kDefinitionStream, position, Patience::None);
    if (next == nullptr) return false;
    if (g_chunk != nullptr) seal_chunk(*g_chunk, position);
    g_chunk = next;
    g_chunk_words = 0;
    return true;
}

void publish_locked() {
    Definition* definition = g_unpublished.load();
    for (; definition != nullptr && make_room(definition->size_words); definition = definition->next) {
        std::memcpy(g_chunk->words + g_chunk_words, definition->words(), definition->size_words * sizeof(wire::Word));
        g_chunk_words += static_cast<std::uint32_t>(definition->size_words);
        g_published_words += definition->size_words;
        g_chunk->committed_words.store(g_chunk_words, std::memory_order_release);
    }
    g_unpublished.store(definition);
}

}  // namespace

void* allocate_forever(std::size_t bytes) { return g_arena.allocate(bytes); }

void add_definition(std::span<const wire::Word> record) {
    auto* definition = static_cast<Definition*>(g_arena.allocate(sizeof(Definition) + record.size_bytes()));
    if (definition == nullptr) return;
    definition->size_words = record.size();
    std::memcpy(definition->words(), record.data(), record.size_bytes());
    *g_tail = definition;
    g_tail = &definition->next;
    if (g_unpublished.load() == nullptr) g_unpublished.store(definition);
    publish_locked();
}

void publish_pending_definitions() {
    if (g_unpublished.load(std::memory_order_relaxed) == nullptr) return;
    const LockGuard guard(g_definitions_lock);
    publish_locked();
}

void republish_definitions_after_fork() {
    g_chunk = nullptr;
    g_published_words = 0;
    g_unpublished.store(g_first);
}

}  // namespace taskscope::recorder
