// What the rules about loops share.
#pragma once

#include <memory>

#include "base/text.hpp"
#include "engine/analysis/loops.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {

// What the user can change, and in which words.
enum class LoopDialect : std::uint8_t { Pragmas, Fortran, Numba, Library };

inline LoopDialect dialect_of(const LoopTotals& loop) {
    if (is_of_numba(loop)) return LoopDialect::Numba;
    if (loop.source.empty())
        return loop.region.find(".so") != std::string::npos ? LoopDialect::Library : LoopDialect::Pragmas;
    const std::size_t dot = loop.source.rfind('.');
    const bool fortran = dot != std::string::npos && (loop.source[dot + 1] == 'f' || loop.source[dot + 1] == 'F');
    return fortran ? LoopDialect::Fortran : LoopDialect::Pragmas;
}

// A change outlives its rule.
inline std::shared_ptr<const Loops> loops_seen(const Observations& seen) {
    return std::make_shared<const Loops>(loops_of(seen.process, seen.graph));
}

// Where a loop takes no longer than this, its threads differ by chance, and handing out iterations costs more.
inline constexpr Ns kShortestBalancedLoopNs = 20'000;

// What each loop loses, for a rule that mends all that have its flaw.
struct LoopLosses {
    std::vector<Ns> lost_ns;  // 0 for the others
    std::size_t worst = 0;
    std::size_t count = 0;
    Ns total_ns = 0;

    template <typename LossOf>
    LoopLosses(const Loops& loops, LossOf loss_of) {
        for (const LoopTotals& loop : loops.all) {
            lost_ns.push_back(loop.is_weighed ? loss_of(loop) : 0);
            if (lost_ns.back() > lost_ns[worst]) worst = lost_ns.size() - 1;
            count += lost_ns.back() > 0 ? 1 : 0;
            total_ns += lost_ns.back();
        }
    }

    std::string mention_others() const {
        return count > 1 ? fmt::format(" The gain includes {}.", count_of(count - 1, "more such loop")) : "";
    }
};

// The longest pieces of one loop.
inline std::vector<Interval> examples_of(const Process& process, const Loops& loops, std::size_t loop) {
    Heaviest<Interval> longest;
    for (const LoopPiece& piece : loops.pieces) {
        if (piece.loop == loop) longest.add(piece.time_ns, piece.share->interval(process.strands));
    }
    return longest.take();
}

}  // namespace taskscope
