// A duration for each strand. Every what-if has its own copy, so each takes four bytes, unless it is over four seconds.
#pragma once

#include "model/tasks.hpp"

namespace taskscope {

class Weights {
public:
    Weights() = default;
    explicit Weights(std::size_t count) : cells_(count) {}

    Ns operator[](StrandId strand) const {
        return cells_[strand] != kLong ? cells_[strand] : long_ones_.at(strand.value);
    }
    bool empty() const { return cells_.empty(); }
    IdRange<StrandId> ids() const { return cells_.ids(); }
    void prefetch(StrandId strand) const { __builtin_prefetch(&cells_[strand]); }

    void set(StrandId strand, Ns weight_ns) {
        cells_[strand] =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(static_cast<std::uint64_t>(weight_ns), kLong));
        if (cells_[strand] == kLong) long_ones_[strand.value] = weight_ns;
    }
    void scale(StrandId strand, double factor) { set(strand, scaled((*this)[strand], factor)); }
    void shorten(StrandId strand, Ns by_ns) { set(strand, std::max<Ns>(0, (*this)[strand] - by_ns)); }

private:
    static constexpr std::uint32_t kLong = UINT32_MAX;

    Column<StrandId, std::uint32_t> cells_;
    tsl::robin_map<std::uint64_t, Ns, MixedHash> long_ones_;
};

}  // namespace taskscope
