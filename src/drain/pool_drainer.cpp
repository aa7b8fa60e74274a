#include "drain/pool_drainer.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "wire/record_cursor.hpp"

namespace taskscope::drain {
namespace {

constexpr std::size_t kMaxFrameWords = wire::kMaxFrameBytes / sizeof(wire::Word);
// Compressing more than this would take a good part of a core from the program.
constexpr std::uint64_t kMaxCompressedBytesPerUs = 100;
constexpr std::size_t kMinChunksToJudgeRate = 4;

// False if the words do not end on a record's boundary.
bool advance_over(std::span<const wire::Word> words, wire::StreamPosition& position) {
    wire::RecordCursor cursor(words, position.tick);
    for (wire::Record record; cursor.next(record);) position.task_sequence += wire::creates_task(record.type) ? 1 : 0;
    position.tick = cursor.tick();
    position.offset_words += words.size();
    return cursor.words_left() == 0;
}

}  // namespace

PoolDrainer::PoolDrainer(wire::PoolHeader& pool, std::size_t chunk_count, FrameWriter& writer)
    : pool_(pool), chunk_count_(std::min(chunk_count, wire::kMaxChunks)), writer_(writer) {}

std::size_t PoolDrainer::drain(Depth depth) {
    pool_.heartbeat.fetch_add(1);
    collect_pieces(depth);
    const auto sealed = static_cast<std::size_t>(
        std::count_if(pieces_.begin(), pieces_.end(), [](const Piece& p) { return p.sealed; }));
    const std::uint64_t now_ns = wire::monotonic_ns();
    const std::uint64_t elapsed_us = (now_ns - std::exchange(last_round_ns_, now_ns)) / 1000;
    const bool flooded =
        sealed >= kMinChunksToJudgeRate && sealed * wire::kChunkBytes > kMaxCompressedBytesPerUs * elapsed_us;
    packing_ = flooded ? Packing::Raw : Packing::Compressed;
    for (const Piece& piece : pieces_) {
        take(piece);
        if (piece.sealed) release(piece.chunk);
    }
    flush();
    return sealed;
}

void PoolDrainer::collect_pieces(Depth depth) {
    pieces_.clear();
    for (std::size_t word = 0; word * 64 < chunk_count_; ++word) {
        for (std::uint64_t bits = pool_.taken[word].load(); bits != 0; bits &= bits - 1) {
            const std::size_t index = word * 64 + static_cast<std::size_t>(std::countr_zero(bits));
            if (index >= chunk_count_) break;
            const wire::Chunk& chunk = wire::chunks_of(&pool_)[index];
            const wire::ChunkState state = chunk.state.load(std::memory_order_acquire);
            if (state == wire::ChunkState::Free) continue;
            // Definitions go out at once: no record in the file should lack its name.
            const bool sealed = state != wire::ChunkState::Open;
            if (!sealed && depth == Depth::Sealed && chunk.stream != wire::kDefinitionStream) continue;
            if (index >= progress_.size()) progress_.resize(index + 1);
            const Progress& progress = progress_[index];
            pieces_.push_back(
                {chunk.stream, index, sealed, progress.taken_words != 0 ? progress.position : chunk.begin});
        }
    }
    std::sort(pieces_.begin(), pieces_.end(), [](const Piece& a, const Piece& b) {
        return std::tie(a.stream, a.begin.offset_words) < std::tie(b.stream, b.begin.offset_words);
    });
}

void PoolDrainer::take(const Piece& piece) {
    const wire::Chunk& chunk = wire::chunks_of(&pool_)[piece.chunk];
    Progress& progress = progress_[piece.chunk];
    const std::uint32_t committed = chunk.committed_words.load(std::memory_order_acquire);
    if (committed > wire::Chunk::kCapacityWords || committed < progress.taken_words ||
        piece.stream > wire::kLastThreadStream) {
        ++damaged_chunks_;
        return;
    }
    const std::size_t count = committed - progress.taken_words;
    if (count == 0) return;
    const bool continues = piece.stream == stream_ && piece.begin.offset_words == end_.offset_words;
    if (!continues || words_.size() + count > kMaxFrameWords) flush();

    // The copy is what gets checked: the original can still change.
    const std::size_t kept_words = words_.size();
    words_.insert(words_.end(), chunk.words + progress.taken_words, chunk.words + committed);
    const std::span<const wire::Word> copy = std::span(words_).subspan(kept_words);
    wire::StreamPosition end = piece.sealed ? chunk.end : piece.begin;
    const bool whole = piece.sealed ? end.offset_words == piece.begin.offset_words + count &&
                                          end.task_sequence - piece.begin.task_sequence <= count
                                    : advance_over(copy, end);
    if (!whole) {
        ++damaged_chunks_;
        words_.resize(kept_words);
        return;
    }
    if (kept_words == 0) begin_ = piece.begin;
    stream_ = piece.stream;
    end_ = end;
    progress = {committed, end};
    if (piece.stream == wire::kDefinitionStream) definitions_.insert(definitions_.end(), copy.begin(), copy.end());
}

void PoolDrainer::release(std::size_t chunk) {
    progress_[chunk] = {};
    wire::chunks_of(&pool_)[chunk].state.store(wire::ChunkState::Free, std::memory_order_relaxed);
    pool_.taken[chunk / 64].fetch_and(~(std::uint64_t{1} << chunk % 64));
}

void PoolDrainer::flush() {
    if (words_.empty()) return;
    writer_.write(stream_, begin_, end_, words_, packing_);
    words_.clear();
    pool_.heartbeat.fetch_add(1);
}

}  // namespace taskscope::drain
