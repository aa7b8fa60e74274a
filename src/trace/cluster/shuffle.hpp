// Brings rows from every member of a team to the one that owns their key, and keeps them out of memory meanwhile.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "trace/cluster/spool.hpp"
#include "trace/cluster/team.hpp"

namespace taskscope::cluster {

// Where a whole trace is in memory anyway.
inline constexpr std::size_t kNeverSpill = SIZE_MAX;

class Shuffle {
public:
    struct Key {
        std::uint64_t table = 0;
        std::uint64_t id = 0;

        auto operator<=>(const Key&) const = default;
    };

    // Where the rows of one `put` lie.
    struct Chunk {
        std::size_t offset = 0;
        std::size_t bytes = 0;
    };

    Shuffle(const Team& team, std::size_t memory_bytes) : team_(team), spool_(memory_bytes), parcels_(team.size()) {}

    const Team& team() const { return team_; }
    std::size_t owner_of(std::uint64_t id) const { return id % team_.size(); }

    template <typename Rows>
    void put(Key key, const Rows& rows) {
        static_assert(std::is_trivially_copyable_v<typename Rows::value_type>);
        put_bytes(key, {reinterpret_cast<const char*>(rows.data()), std::span(rows).size_bytes()});
    }

    // Delivers what was put. Every member must call it.
    void deliver();
    // Calls `visit(id)` for each id that this member has in any of the tables, in rising order, and delivers what that
    // puts as it goes. Every member must call it.
    template <typename Visit>
    void for_each_id(std::initializer_list<std::uint64_t> tables, Visit visit) {
        const std::vector<std::uint64_t> own = ids_in(tables);
        for (std::size_t i = 0, rounds = most_of_any_member(own.size()); i < rounds; ++i) {
            if (i < own.size()) visit(own[i]);
            deliver();
        }
    }

    // In no particular order of chunks.
    template <typename Row>
    std::vector<Row> rows(Key key) const {
        std::vector<Row> all;
        for (const Chunk& chunk : chunks(key)) {
            const std::size_t count = chunk.bytes / sizeof(Row);
            all.resize(all.size() + count);
            spool_.read(chunk.offset, all.data() + all.size() - count, chunk.bytes);
        }
        return all;
    }

    std::vector<Chunk> chunks(Key key) const;
    const Spool& spool() const { return spool_; }

private:
    void put_bytes(Key key, std::string_view bytes);
    void store(Key key, std::string_view bytes);
    std::vector<std::uint64_t> ids_in(std::initializer_list<std::uint64_t> tables) const;
    std::size_t most_of_any_member(std::size_t own) const;

    const Team& team_;
    Spool spool_;
    std::map<Key, Chunk> newest_;  // each chunk is preceded by the place of the one before it
    std::vector<std::string> parcels_;
};

// Reads single rows of a key that was put once. It suits a walk backwards.
template <typename Row>
class StoredRows {
public:
    StoredRows(const Shuffle& shuffle, Shuffle::Key key) : spool_(shuffle.spool()) {
        const std::vector<Shuffle::Chunk> chunks = shuffle.chunks(key);
        if (!chunks.empty()) chunk_ = chunks.front();
    }

    std::size_t size() const { return chunk_.bytes / sizeof(Row); }

    Row operator[](std::size_t row) {
        if (row < first_ || row >= first_ + block_.size()) {
            first_ = row - std::min(row, kBlockRows - 1);
            block_.resize(row + 1 - first_);
            spool_.read(chunk_.offset + first_ * sizeof(Row), block_.data(), block_.size() * sizeof(Row));
        }
        return block_[row - first_];
    }

private:
    static constexpr std::size_t kBlockRows = 64;

    const Spool& spool_;
    Shuffle::Chunk chunk_;
    std::size_t first_ = 0;
    std::vector<Row> block_;
};

}  // namespace taskscope::cluster
