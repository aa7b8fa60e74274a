#include "inproc/drain/pool_drainer.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "inproc/wire/record_cursor.hpp"

namespace taskscope::drain {
namespace {

// On more than this, zstd would take a good part of a core from the program.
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

// NOLINTNEXTLINE(*-member-init)
PoolDrainer::PoolDrainer(wire::PoolMapping& mapping, FrameWriter& writer)
    : mapping_(mapping),
      pool_(mapping.header()),
      chunk_count_(std::min(mapping.chunk_count(), wire::kMaxChunks)),
      writer_(writer) {}

std::size_t PoolDrainer::drain(Depth depth) {
    pool_.heartbeat.fetch_add(1);
    const std::uint64_t cpu_before_ns = wire::thread_cpu_ns();
    collect_pieces(depth);
    const auto sealed = static_cast<std::size_t>(
        std::count_if(pieces_.begin(), pieces_.end(), [](const Piece& p) { return p.sealed; }));
    const std::uint64_t now_ns = wire::monotonic_ns();
    const std::uint64_t elapsed_us = (now_ns - std::exchange(last_round_ns_, now_ns)) / 1000;
    const bool flooded =
        sealed >= kMinChunksToJudgeRate && sealed * wire::kChunkBytes > kMaxCompressedBytesPerUs * elapsed_us;
    codec_ = flooded ? wire::Codec::ZerosPacked : wire::Codec::Zstd;
    for (const Piece& piece : pieces_) {
        take(piece, depth);
        if (piece.sealed) release(piece.chunk);
    }
    flush();
    cpu_ns_ += wire::thread_cpu_ns() - cpu_before_ns;
    return sealed;
}

std::size_t PoolDrainer::backlog_bytes() {
    collect_pieces(Depth::Committed);
    std::size_t bytes = 0;
    for (const Piece& piece : pieces_) {
        const std::uint32_t committed = mapping_.chunk(piece.chunk)->committed_words.load();
        bytes += sizeof(wire::FrameHeader) +
                 sizeof(wire::Word) * (committed - std::min(committed, progress_[piece.chunk].taken_words));
    }
    return bytes;
}

void PoolDrainer::collect_pieces(Depth depth) {
    std::size_t count = 0;
    for (std::size_t word = 0; word * 64 < chunk_count_; ++word) {
        for (std::uint64_t bits = pool_.taken[word].load(); bits != 0; bits &= bits - 1) {
            const std::size_t index = word * 64 + static_cast<std::size_t>(std::countr_zero(bits));
            if (index >= chunk_count_) break;
            out_of_reach_ = out_of_reach_ || (depth == Depth::Written && mapping_.chunk(index) == nullptr);
            if (mapping_.chunk(index) == nullptr) break;
            const wire::Chunk& chunk = *mapping_.chunk(index);
            const wire::ChunkState state = chunk.state.load(std::memory_order_acquire);
            if (state == wire::ChunkState::Free) continue;
            // Definitions go out at once: no record in the file should lack its name.
            const bool sealed = state != wire::ChunkState::Open;
            if (!sealed && depth == Depth::Sealed && chunk.stream != wire::kDefinitionStream) continue;
            while (known_chunks_ <= index) progress_[known_chunks_++] = {};
            const Progress& progress = progress_[index];
            piece_storage_[count++] = {chunk.stream, index, sealed,
                                       progress.taken_words != 0 ? progress.position : chunk.begin};
        }
    }
    pieces_ = {piece_storage_.data(), count};
    std::sort(pieces_.begin(), pieces_.end(), [](const Piece& a, const Piece& b) {
        return std::tie(a.stream, a.begin.offset_words) < std::tie(b.stream, b.begin.offset_words);
    });
}

void PoolDrainer::take(const Piece& piece, Depth depth) {
    const wire::Chunk& chunk = *mapping_.chunk(piece.chunk);
    Progress& progress = progress_[piece.chunk];
    const std::uint32_t committed = std::max(chunk.committed_words.load(std::memory_order_acquire),
                                             depth == Depth::Written && !piece.sealed ? chunk.written_words.load() : 0);
    if (committed > wire::Chunk::kCapacityWords || committed < progress.taken_words ||
        piece.stream > wire::kLastThreadStream) {
        ++damaged_chunks_;
        return;
    }
    const std::size_t count = committed - progress.taken_words;
    if (count == 0) return;
    const bool continues = piece.stream == stream_ && piece.begin.offset_words == end_.offset_words;
    if (!continues || word_count_ + count > words_.size()) flush();

    // The copy is what gets checked: the original can still change.
    const std::span<wire::Word> copy(words_.data() + word_count_, count);
    std::copy_n(chunk.words + progress.taken_words, count, copy.begin());
    wire::StreamPosition end = piece.sealed ? chunk.end : piece.begin;
    const bool whole = piece.sealed ? end.offset_words == piece.begin.offset_words + count &&
                                          end.task_sequence - piece.begin.task_sequence <= count
                                    : advance_over(copy, end);
    if (!whole) {
        ++damaged_chunks_;
        return;
    }
    if (word_count_ == 0) begin_ = piece.begin;
    word_count_ += count;
    stream_ = piece.stream;
    end_ = end;
    progress = {committed, end};
}

void PoolDrainer::release(std::size_t chunk) {
    progress_[chunk] = {};
    mapping_.chunk(chunk)->state.store(wire::ChunkState::Free, std::memory_order_relaxed);
    pool_.taken[chunk / 64].fetch_and(~(std::uint64_t{1} << chunk % 64));
}

void PoolDrainer::flush() {
    if (word_count_ == 0) return;
    writer_.write({stream_, begin_, end_, {words_.data(), word_count_}, codec_});
    word_count_ = 0;
    pool_.heartbeat.fetch_add(1);
}

}  // namespace taskscope::drain
