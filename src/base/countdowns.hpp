// For each row, a count and a mark, in one byte. The few counts that need more spill into a table.
#pragma once

#include <tsl/robin_map.h>

#include "base/column.hpp"
#include "base/hash.hpp"

namespace taskscope {

template <typename IdType>
class Countdowns {
public:
    Countdowns() = default;
    explicit Countdowns(std::size_t size) : cells_(size) {}

    std::uint32_t operator[](IdType id) const {
        const auto spilled = held(id) == kFull ? spilled_.find(id.value) : spilled_.end();
        return held(id) + (spilled != spilled_.end() ? spilled->second : 0);
    }
    bool is_zero(IdType id) const { return held(id) == 0; }
    bool is_one(IdType id) const { return held(id) == 1; }

    void raise(IdType id) {
        if (held(id) == kFull) return spill(id);
        cells_[id] = Cell(bits(id) + 1);
    }
    // Returns whether that made it zero.
    bool lower(IdType id) {
        if (held(id) == kFull && take_spilled(id)) return false;
        cells_[id] = Cell(bits(id) - 1);
        return is_zero(id);
    }

    void mark(IdType id) { cells_[id] = Cell(bits(id) | kMark); }
    bool marked(IdType id) const { return (bits(id) & kMark) != 0; }

    void prefetch(IdType id) const { __builtin_prefetch(&cells_[id]); }
    std::size_t size() const { return cells_.size(); }
    IdRange<IdType> ids() const { return cells_.ids(); }

private:
    // After a store to a plain byte, the compiler would read everything else again.
    enum class Cell : std::uint8_t {};
    static constexpr std::uint32_t kFull = 127;
    static constexpr std::uint32_t kMark = 128;

    std::uint32_t bits(IdType id) const { return static_cast<std::uint32_t>(cells_[id]); }
    std::uint32_t held(IdType id) const { return bits(id) & kFull; }
    void spill(IdType id) {
        auto spilled = spilled_.find(id.value);
        ++(spilled != spilled_.end() ? spilled.value() : spilled_[id.value]);
    }
    bool take_spilled(IdType id) {
        auto spilled = spilled_.find(id.value);
        if (spilled == spilled_.end() || spilled->second == 0) return false;
        --spilled.value();
        return true;
    }

    Column<IdType, Cell> cells_;
    tsl::robin_map<std::uint64_t, std::uint32_t, MixedHash> spilled_;
};

}  // namespace taskscope
