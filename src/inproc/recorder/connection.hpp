// The process's link to `taskscope run`: the pool, created and handed over when the first record needs it.
// A shell or a helper program that records nothing therefore costs nothing and leaves no file.
#pragma once

#include "inproc/wire/pool.hpp"

namespace taskscope::recorder {

// Fixed before the first chunk is handed out, so the hot path reads it freely.
extern wire::ClockKind g_clock __attribute__((visibility("hidden")));

// Whether the process has a launcher or an output directory that is, as far as we know, still there.
// The first call reads the settings.
bool is_recording();

// Null when nothing is being recorded.
wire::PoolHeader* connected_pool();

// Null until the first record.
wire::PoolHeader* existing_pool();
std::size_t pool_chunk_count();
bool may_connect_later();

enum class Patience { None, Bounded };

// An open chunk that continues `stream` at `position`, or null if the pool stays full.
wire::Chunk* open_chunk(std::uint32_t stream, const wire::StreamPosition& position, Patience patience);
void seal_chunk(wire::Chunk& chunk, const wire::StreamPosition& end);

void note_arguments(int count, char** arguments);
void note_process_exit();
void disconnect_after_fork();

}  // namespace taskscope::recorder
