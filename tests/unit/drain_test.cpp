// From a pool filled by hand, through a file, back to frames.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "inproc/drain/pool_drainer.hpp"
#include "record/launch/compression.hpp"
#include "trace/import/native/frame_file.hpp"

namespace taskscope {
namespace {

using Depth = drain::PoolDrainer::Depth;

class Draining : public testing::Test {
protected:
    ~Draining() override { mapping.unmap(); }

    wire::PoolHeader& new_pool() {
        const FileDescriptor memory(memfd_create("pool", 0));
        EXPECT_EQ(ftruncate(memory.get(), wire::pool_bytes(wire::kMinChunks)), 0);
        EXPECT_TRUE(mapping.map(memory.get(), wire::kMinChunks));
        return mapping.header();
    }

    // Opens a chunk of stream 1 and commits that many TaskEnd records, one tick apart.
    wire::Chunk& fill(std::size_t index, std::uint64_t offset, std::uint32_t records) {
        wire::Chunk& chunk = *mapping.chunk(index);
        pool.taken[0] |= std::uint64_t{1} << index;
        chunk.stream = 1;
        chunk.begin = {offset, offset, 0};
        chunk.end = {offset + records, offset + records, 0};
        std::fill_n(chunk.words, records, wire::header_word(wire::RecordType::TaskEnd, 1));
        chunk.committed_words = records;
        chunk.state = wire::ChunkState::Open;
        return chunk;
    }

    std::vector<std::pair<std::uint64_t, std::size_t>> offsets_and_sizes() const {
        const native::FrameFile frames("/proc/self/fd/" + std::to_string(file.get()));
        native::FrameDecoder decoder(frames);
        std::vector<std::pair<std::uint64_t, std::size_t>> found;
        for (const auto& [stream, list] : frames.streams()) {
            for (const native::Frame& frame : list)
                found.emplace_back(frame.header.offset_words, decoder.read(frame).size());
        }
        return found;
    }

    using Frames = std::vector<std::pair<std::uint64_t, std::size_t>>;

    wire::PoolMapping mapping;
    wire::PoolHeader& pool = new_pool();
    FileDescriptor file{memfd_create("trace", 0)};
    drain::FrameWriter writer{file.get(), launch::compress_frame};
    drain::PoolDrainer drainer{mapping, writer};
};

TEST_F(Draining, NeighbouringChunksBecomeOneFrameWhereverTheyLie) {
    fill(3, 0, 100).state = wire::ChunkState::Sealed;
    fill(1, 100, 50).state = wire::ChunkState::Sealed;
    EXPECT_EQ(drainer.drain(Depth::Sealed), 2U);
    EXPECT_EQ(offsets_and_sizes(), (Frames{{0, 150}}));
    EXPECT_EQ(pool.taken[0], 0U);
}

TEST_F(Draining, AnOpenChunkIsTakenInPiecesAndNothingTwice) {
    fill(0, 0, 10);
    drainer.drain(Depth::Sealed);
    EXPECT_EQ(offsets_and_sizes(), Frames());
    drainer.drain(Depth::Committed);
    fill(0, 0, 25).state = wire::ChunkState::Sealed;
    drainer.drain(Depth::Sealed);
    EXPECT_EQ(offsets_and_sizes(), (Frames{{0, 10}, {10, 15}}));
}

TEST_F(Draining, AScribbledChunkIsCountedAndFreed) {
    wire::Chunk& chunk = fill(0, 0, 10);
    chunk.committed_words = 0xFFFFFFFF;
    chunk.state = wire::ChunkState::Sealed;
    fill(1, 10, 5).state = wire::ChunkState::Sealed;
    EXPECT_EQ(drainer.drain(Depth::Sealed), 2U);
    EXPECT_EQ(drainer.damaged_chunks(), 1U);
    EXPECT_EQ(offsets_and_sizes(), (Frames{{10, 5}}));
}

}  // namespace
}  // namespace taskscope
