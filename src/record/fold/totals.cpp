#include "record/fold/totals.hpp"

#include <taskscope/runtime.h>
#include <numeric>

namespace taskscope::fold {

using wire::RecordType;
using wire::Tick;
using wire::Word;

namespace {

void add_loop(std::vector<wire::LoopShare>& sums, const wire::LoopShare& more) {
    const auto same = std::find_if(sums.begin(), sums.end(), [&](const auto& sum) { return more.adds_to(sum); });
    same != sums.end() ? same->add(more) : sums.push_back(more);
}

// That part of their times. Their counts go with one turn only.
void write_loop_shares(Script& script, std::span<const wire::LoopShare> sums, double part, bool with_counts) {
    const auto part_of = [&](Tick ticks) { return static_cast<Tick>(static_cast<double>(ticks) * part); };
    for (wire::LoopShare loop : sums) {
        loop.ticks = loop.ticks == 0 ? 0 : std::max<Tick>(1, part_of(loop.ticks));
        loop.request_ticks = part_of(loop.request_ticks);
        if (!with_counts) loop.executions = loop.iterations = loop.requests = 0;
        script.untimed(RecordType::Extension, wire::words_of(loop));
    }
}

}  // namespace

void Script::add(RecordType type, Word argument, std::span<const Word> payload) {
    words_.push_back(wire::header_word(type, argument));
    if (wire::payload_field(type) == wire::kCountedPayload) words_.push_back(static_cast<Word>(payload.size()));
    words_.insert(words_.end(), payload.begin(), payload.end());
    if (wire::creates_task(type)) ++tasks_;
}

void Script::untimed(RecordType type, std::span<const Word> payload) { add(type, 0, payload); }

void Script::timed(RecordType type, Tick at, std::span<const Word> payload) {
    if ((at - tick_) >> wire::kArgumentBits != 0) {
        untimed(RecordType::Clock, std::array{wire::low_word(at), wire::high_word(at)});
        tick_ = at;
    }
    add(type, static_cast<Word>(at - tick_), payload);
    tick_ = at;
}

void CallTotals::add(const StreamScan& scan, IndexRange calls) {
    for (const wire::FoldedCalls& more : std::span(scan.calls).subspan(calls.first, calls.size())) {
        const auto [entry, added] = by_name_.try_emplace(Word{more.name}, more);
        if (added) continue;
        wire::FoldedCalls& sum = entry->second;
        const auto mean_bytes = [](const wire::FoldedCalls& of) {
            return of.bytes / std::max(std::uint64_t{of.count}, std::uint64_t{1});
        };
        for (std::size_t i = 0; i < 3 && mean_bytes(more) > mean_bytes(sum); ++i) sum.sizes[i] = more.sizes[i];
        sum.count += more.count;
        sum.add_flops(more.flops);
        sum.bytes += more.bytes;
        sum.ticks += more.ticks;
    }
}

void CallTotals::write(Script& script, Tick at) const {
    for (const auto& [name, calls] : by_name_) script.timed(RecordType::TimedExtension, at, wire::words_of(calls));
}

Tick ShareTotals::add(std::span<const Member> members, std::uint32_t number) {
    const auto share_of = [&](std::size_t i) -> const Share& {
        return members[i].scan->shares[members[i].first_share + number];
    };
    const auto loops_of = [&](std::size_t i) {
        return std::span(members[i].scan->loops).subspan(share_of(i).loops.first, share_of(i).loops.size());
    };
    std::size_t lone = kNobody;
    std::uint64_t names = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
        if (share_of(i).alone) lone = lone == kNobody ? i : kSeveral;
        for (const wire::LoopShare& loop : loops_of(i)) names = names * 0x100000001B3 + loop.name + 1;
    }
    Sums& sums = by_kind_[{lone, names}];
    sums.loops.resize(members.size());
    sums.each.resize(members.size());
    Tick longest = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const Share& share = share_of(i);
        const Tick length = share.end > share.start.tick ? share.end - share.start.tick : 0;
        sums.each[i] += length;
        longest = std::max(longest, length);
        if (share.calls.size() > 0) calls_[i].add(*members[i].scan, share.calls);
        for (const wire::LoopShare& loop : loops_of(i)) add_loop(sums.loops[i], loop);
    }
    sums.longest += longest;
    return longest;
}

// Where the slowest thread was not always the same, the longest shares add up to more than any thread's. The others
// then do that much of their work in turns of their own.
Tick ShareTotals::write(std::span<Script* const> scripts, Tick from, std::vector<Tick>& ends) const {
    for (std::size_t i = 0; i < scripts.size(); ++i) calls_[i].write(*scripts[i], from);
    ends.clear();
    for (const auto& entry : by_kind_) {
        const std::size_t lone = entry.first.first;
        const Sums& sums = entry.second;
        const bool has_loops =
            std::any_of(sums.loops.begin(), sums.loops.end(), [](const auto& own) { return !own.empty(); });
        const auto write_turn = [&](const std::vector<Tick>& lengths, bool is_last) {
            if (!ends.empty()) write_barrier(scripts, ends, from);
            ends.clear();
            for (std::size_t i = 0; i < scripts.size(); ++i) {
                if ((lone == i || lone == kSeveral) && (is_last || !has_loops))
                    scripts[i]->untimed(RecordType::TaskAlone);
                // One member's note of a loop that is not timed holds for all.
                if (is_last || lengths[i] > 0 || (!sums.loops[i].empty() && sums.loops[i].back().ticks == 0)) {
                    const double part =
                        static_cast<double>(lengths[i]) / static_cast<double>(std::max<Tick>(1, sums.each[i]));
                    write_loop_shares(*scripts[i], sums.loops[i], part, is_last);
                }
                ends.push_back(from + lengths[i]);
            }
            from = *std::max_element(ends.begin(), ends.end());
        };
        std::vector<std::size_t> order(scripts.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](std::size_t a, std::size_t b) { return sums.each[a] > sums.each[b]; });
        std::vector<Tick> together = sums.each;
        Tick rest = sums.longest - sums.each[order.front()];
        for (std::size_t rank = 1; rank < order.size() && rest > 0; ++rank) {
            std::vector<Tick> turn(scripts.size());
            turn[order[rank]] = std::min(rest, together[order[rank]]);
            together[order[rank]] -= turn[order[rank]];
            rest -= turn[order[rank]];
            write_turn(turn, false);
        }
        write_turn(together, true);
    }
    return from;
}

void write_barrier(std::span<Script* const> scripts, std::span<const Tick> arrivals, Tick release) {
    for (std::size_t i = 0; i < scripts.size(); ++i) {
        scripts[i]->timed(RecordType::WaitBegin, arrivals[i], std::array<Word, 1>{TASKSCOPE_WAIT_BARRIER});
        scripts[i]->timed(RecordType::WaitEnd, release);
    }
}

}  // namespace taskscope::fold
