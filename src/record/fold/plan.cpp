#include "record/fold/plan.hpp"

#include <taskscope/runtime.h>
#include <tsl/robin_map.h>

#include "base/hash.hpp"
#include "inproc/wire/frame.hpp"

namespace taskscope::fold {
namespace {

using wire::RecordType;
using wire::Tick;
using wire::Word;

constexpr std::uint64_t kLoggedFirst = 10'000;
constexpr double kLongestFoldedNs = 10e6;
constexpr double kLongestMeanNs = 1e6;  // a thousand a second take some 25 kB
constexpr std::size_t kWordsOfTwoFrameHeaders = 2 * sizeof(wire::FrameHeader) / sizeof(Word);

struct Member {
    std::uint32_t scan;
    std::uint32_t part;
};

// The parts of each team, in the order of their threads.
class Teams {
public:
    explicit Teams(std::span<const StreamScan* const> scans) {
        std::size_t count = 0;
        for (const StreamScan* scan : scans) count += scan->parts.size();
        links_.reserve(count);
        first_.reserve(count / std::max<std::size_t>(scans.size(), 1));
        for (auto scan = static_cast<std::uint32_t>(scans.size()); scan-- > 0;) {
            for (std::uint32_t part = 0; part < scans[scan]->parts.size(); ++part) {
                std::uint32_t& first = first_[scans[scan]->parts[part].team];
                links_.push_back({{scan, part}, first});
                first = static_cast<std::uint32_t>(links_.size());
            }
        }
    }

    void list(std::uint64_t team, std::vector<Member>& members) const {
        members.clear();
        const auto found = first_.find(team);
        for (std::uint32_t link = found != first_.end() ? found->second : 0; link != 0; link = links_[link - 1].next)
            members.push_back(links_[link - 1].member);
    }

private:
    struct Link {
        Member member;
        std::uint32_t next;
    };

    // Teams are listed and asked for in the order of their numbers, so neighbours share a cache line.
    struct NeighbourHash {
        std::size_t operator()(std::uint64_t team) const { return MixedHash()(team / 8) * 8 + team % 8; }
    };

    tsl::robin_map<std::uint64_t, std::uint32_t, NeighbourHash> first_;
    std::vector<Link> links_;
};

// The executions of one parallel region by the same threads.
struct Site {
    Word submission;
    Word caller;
    std::vector<std::uint32_t> scans;
    ShareTotals shares{scans.size()};
    CallTotals serial_calls;
    Word executions = 0;
    Tick serial_before = 0;
    Tick in_runtime = 0;  // all but the longest shares
};

struct Row {
    struct Span {
        std::uint32_t first_part;
        std::uint32_t last_part;
    };

    const Execution* first = nullptr;
    const Execution* last = nullptr;
    std::map<std::uint32_t, Span> spans;  // by scan
    std::vector<Site> sites;
    std::size_t last_site = 0;
    std::uint64_t episodes = 0;
    Tick in_shares = 0;
};

class Planner {
public:
    Planner(const Window& window, std::uint64_t& episodes)
        : window_(window),
          scans_(window.scans),
          teams_(scans_),
          episodes_(episodes),
          longest_(static_cast<Tick>(kLongestFoldedNs * window.ticks_per_ns)) {}

    std::vector<Replacement> plan() {
        for (std::uint32_t scan = 0; scan < scans_.size(); ++scan) {
            std::vector<bool> folded(scans_[scan]->parts.size());
            fold_executions(scan, folded);
            for (std::size_t i = 0; i < folded.size(); ++i) {
                const Part& part = scans_[scan]->parts[i];
                if (!folded[i] && part.submit_tick >= window_.watched_since && part.submit_tick != 0 &&
                    part.shares.size() > 2)
                    fold_loops(part.team);
            }
        }
        return std::move(replacements_);
    }

private:
    const Part& part_of(const Member& member) const { return scans_[member.scan]->parts[member.part]; }
    const Share& share_of(const ShareTotals::Member& member, std::uint32_t number) const {
        return member.scan->shares[member.first_share + number];
    }

    bool find_members(std::uint64_t team) {
        teams_.list(team, members_);
        return !members_.empty() &&
               std::adjacent_find(members_.begin(), members_.end(),
                                  [](const Member& a, const Member& b) { return a.scan == b.scan; }) == members_.end();
    }

    bool is_foldable(const Execution& execution) {
        if (execution.submit_tick < window_.complete_from || execution.after.tick >= window_.complete_until ||
            execution.after.tick - execution.submit_tick > longest_ || !find_members(execution.team))
            return false;
        return std::all_of(members_.begin(), members_.end(), [&](const Member& member) {
            const Part& part = part_of(member);
            const auto shares = std::span(scans_[member.scan]->shares).subspan(part.shares.first, part.shares.size());
            return part.began && part.ended && shares.size() == part_of(members_.front()).shares.size() &&
                   std::all_of(shares.begin(), shares.end(), [](const Share& share) { return share.plain; });
        });
    }

    // The schedule may put any thread's work anywhere in the row, so none may have done anything else in that time.
    bool continues(const Row& row, const Execution& execution, std::uint32_t master) const {
        if (&execution != row.last + 1 || !execution.follows_an_execution ||
            execution.submit_tick - row.last->after.tick > longest_)
            return false;
        std::size_t known = 0;
        for (const Member& member : members_) {
            const auto span = row.spans.find(member.scan);
            if (span == row.spans.end()) {
                if (part_of(member).start.tick > row.first->after.tick) return false;
                continue;
            }
            ++known;
            if (member.scan != master && (member.part != span->second.last_part + 1 || !part_of(member).follows_a_part))
                return false;
        }
        return known == row.spans.size() || std::all_of(row.spans.begin(), row.spans.end(), [&](const auto& span) {
                   const auto is_it = [&](const Member& member) { return member.scan == span.first; };
                   return std::any_of(members_.begin(), members_.end(), is_it) ||
                          scans_[span.first]->parts[span.second.last_part].next_tick >= execution.after.tick;
               });
    }

    // Programs mostly go round their regions in one order.
    Site& site_for(Row& row, const Execution& execution) const {
        for (std::size_t step = 0; step < row.sites.size(); ++step) {
            const std::size_t index = (row.last_site + step) % row.sites.size();
            Site& site = row.sites[index];
            if (site.submission != execution.submission || site.caller != execution.caller ||
                !std::equal(site.scans.begin(), site.scans.end(), members_.begin(), members_.end(),
                            [](std::uint32_t scan, const Member& member) { return scan == member.scan; }))
                continue;
            row.last_site = index;
            return site;
        }
        std::vector<std::uint32_t> scans;
        for (const Member& member : members_) scans.push_back(member.scan);
        row.last_site = row.sites.size();
        row.sites.push_back({execution.submission, execution.caller, std::move(scans)});
        return row.sites.back();
    }

    void add(Row& row, const Execution& execution, std::uint32_t master) {
        Site& site = site_for(row, execution);
        if (row.first == nullptr) {
            row.first = &execution;
        } else {
            site.serial_before += execution.submit_tick - row.last->after.tick;
            site.serial_calls.add(*scans_[master], execution.calls_before);
        }
        row.last = &execution;
        sharers_.clear();
        for (const Member& member : members_) {
            row.spans.try_emplace(member.scan, Row::Span{member.part, 0}).first->second.last_part = member.part;
            sharers_.push_back({scans_[member.scan], part_of(member).shares.first});
        }
        Tick in_shares = 0;
        const std::uint32_t count = part_of(members_.front()).shares.size();
        for (std::uint32_t number = 0; number < count; ++number) in_shares += site.shares.add(sharers_, number);
        ++site.executions;
        const Tick length = execution.after.tick - execution.submit_tick;
        site.in_runtime += length - std::min(length, in_shares);
        row.in_shares += in_shares;
        row.episodes += count;
    }

    void fold_executions(std::uint32_t master, std::vector<bool>& folded) {
        Row row;
        const auto close = [&] {
            if (row.first != nullptr && write(row, master)) {
                const Row::Span& own = row.spans.at(master);
                std::fill(folded.begin() + own.first_part, folded.begin() + own.last_part + 1, true);
            }
            row = {};
        };
        for (const Execution& execution : scans_[master]->executions) {
            if (++episodes_ <= kLoggedFirst || !is_foldable(execution)) continue;
            if (row.first != nullptr &&
                (is_long_enough(row.first->submit_tick, execution.submit_tick) || !continues(row, execution, master)))
                close();
            add(row, execution, master);
        }
        close();
    }

    // Inside a row the order of events is lost. Short against the run so far, it leaves figures over time true.
    bool is_long_enough(Tick begin, Tick now) const {
        constexpr Tick kRowsPerRun = 60;
        return now - begin > std::max(2 * longest_, (now - std::min(now, window_.run_began)) / kRowsPerRun);
    }

    bool is_frequent(Tick length, std::uint64_t episodes) const {
        constexpr std::uint64_t kFewest = 8;
        return episodes >= kFewest &&
               static_cast<double>(length) <= kLongestMeanNs * window_.ticks_per_ns * static_cast<double>(episodes);
    }

    static Replacement begin_replacement(std::uint32_t scan, const Position& start, const Position& until, Tick end) {
        Replacement replacement{scan, Script(start), until};
        const wire::Fold fold{.end_tick = end, .timed_records = until.timed_records - start.timed_records};
        replacement.script.untimed(RecordType::Extension, wire::words_of(fold));
        return replacement;
    }

    bool keep_if_smaller(std::vector<Replacement> candidates) {
        std::size_t before = 0;
        std::size_t after = 0;
        for (const auto& [scan, script, until] : candidates) {
            if (script.words().size() > wire::kMaxFrameWords) return false;
            before += until.word - script.start().word;
            after += script.words().size() + kWordsOfTwoFrameHeaders;
        }
        if (2 * after > before) return false;
        std::move(candidates.begin(), candidates.end(), std::back_inserter(replacements_));
        return true;
    }

    bool write(const Row& row, std::uint32_t master) {
        Tick now = row.first->submit_tick;
        const Tick end = row.last->after.tick;
        if (!is_frequent(end - now, row.episodes)) return false;
        std::vector<Replacement> candidates;
        std::map<std::uint32_t, std::size_t> places;
        for (const auto& [scan, span] : row.spans) {
            const Part& last = scans_[scan]->parts[span.last_part];
            if (scan != master && last.next_tick < end) return false;
            places[scan] = candidates.size();
            candidates.push_back(
                scan == master ? begin_replacement(scan, row.first->start, row.last->after, end)
                               : begin_replacement(scan, scans_[scan]->parts[span.first_part].start, last.after, end));
            now = std::max(now, candidates.back().script.tick());
        }
        if (now + row.in_shares > end) return false;
        Tick between = 0;
        for (const Site& site : row.sites) between += site.serial_before + site.in_runtime;
        // A thread may still have been recording when the row began; that moment comes out of the time between shares.
        const double kept =
            between > 0 ? std::min(1.0, static_cast<double>(end - now - row.in_shares) / static_cast<double>(between))
                        : 0;
        const auto shortened = [&](Tick length) { return static_cast<Tick>(static_cast<double>(length) * kept); };
        Script& lead = candidates[places.at(master)].script;
        for (const Site& site : row.sites) {
            site.serial_calls.write(lead, now);
            now += shortened(site.serial_before);
            std::vector<Script*> scripts;
            for (const std::uint32_t scan : site.scans) scripts.push_back(&candidates[places.at(scan)].script);
            const std::uint64_t team =
                wire::task_id(wire::task_stream(row.first->team), wire::task_sequence(lead.task_sequence()));
            lead.timed(RecordType::TaskSubmit, now, std::array{site.submission});
            lead.untimed(RecordType::Extension, wire::words_of(wire::FoldedTeam{.executions = site.executions}));
            if (site.caller != 0)
                lead.untimed(RecordType::Extension, wire::words_of(wire::TeamCaller{.name = site.caller}));
            lead.timed(RecordType::WaitBegin, now, std::array<Word, 1>{TASKSCOPE_WAIT_TEAM});
            now += shortened(site.in_runtime);
            for (Script* script : scripts)
                script->timed(RecordType::PartBegin, now, std::array{wire::low_word(team), wire::high_word(team)});
            now = site.shares.write(scripts, now, ends_);
            for (std::size_t i = 0; i < scripts.size(); ++i) scripts[i]->timed(RecordType::TaskEnd, ends_[i]);
            lead.timed(RecordType::WaitEnd, now);
        }
        return keep_if_smaller(std::move(candidates));
    }

    // A share can be folded if the barrier after it was left in this window too.
    void fold_loops(std::uint64_t team) {
        if (!find_members(team)) return;
        std::uint64_t first = 0;
        std::uint64_t last = UINT64_MAX;
        for (const Member& member : members_) {
            first = std::max(first, part_of(member).barriers_before);
            last = std::min(last, part_of(member).barriers_before + part_of(member).shares.size() - 1);
        }
        if (first >= last) return;
        sharers_.clear();
        for (const Member& member : members_) {
            const Part& part = part_of(member);
            sharers_.push_back(
                {scans_[member.scan], static_cast<std::uint32_t>(part.shares.first + first - part.barriers_before)});
        }
        const auto count = static_cast<std::uint32_t>(last - first);
        std::uint32_t begin = 0;
        for (std::uint32_t number = 0; number < count; ++number) {
            const auto is_short_and_plain = [&](const ShareTotals::Member& member) {
                const Tick next = share_of(member, number + 1).start.tick;
                return share_of(member, number).plain && share_of(member, number).start.tick >= window_.complete_from &&
                       next < window_.complete_until && next - share_of(member, number).start.tick <= longest_;
            };
            const bool folds =
                ++episodes_ > kLoggedFirst && std::all_of(sharers_.begin(), sharers_.end(), is_short_and_plain);
            if (folds &&
                !is_long_enough(share_of(sharers_[0], begin).start.tick, share_of(sharers_[0], number).start.tick))
                continue;
            write_loops(begin, number);
            begin = folds ? number : number + 1;
        }
        write_loops(begin, count);
    }

    void write_loops(std::uint32_t first, std::uint32_t last) {
        const auto start_of = [&](std::size_t member, std::uint32_t number) {
            return share_of(sharers_[member], number).start;
        };
        if (!is_frequent(start_of(0, last).tick - start_of(0, first).tick, last - first)) return;
        ShareTotals totals(sharers_.size());
        Tick in_shares = 0;
        for (std::uint32_t number = first; number < last; ++number) in_shares += totals.add(sharers_, number);
        std::vector<Replacement> candidates;
        std::vector<Tick> arrivals;
        Tick end = ~Tick{0};
        for (std::size_t i = 0; i < sharers_.size(); ++i) {
            candidates.push_back(
                begin_replacement(members_[i].scan, start_of(i, first), start_of(i, last), start_of(i, last).tick));
            arrivals.push_back(start_of(i, first).tick);
            end = std::min(end, start_of(i, last).tick);
        }
        if (*std::max_element(arrivals.begin(), arrivals.end()) + in_shares > end) return;
        std::vector<Script*> scripts;
        scripts.reserve(candidates.size());
        for (Replacement& candidate : candidates) scripts.push_back(&candidate.script);
        // One barrier takes the time of all.
        write_barrier(scripts, arrivals, end - in_shares);
        totals.write(scripts, end - in_shares, ends_);
        for (std::size_t i = 0; i < scripts.size(); ++i)
            write_barrier({&scripts[i], 1}, {&ends_[i], 1}, start_of(i, last).tick);
        keep_if_smaller(std::move(candidates));
    }

    const Window& window_;
    std::span<const StreamScan* const> scans_;
    Teams teams_;
    std::uint64_t& episodes_;
    Tick longest_;
    std::vector<Replacement> replacements_;
    // Of the team at hand.
    std::vector<Member> members_;
    std::vector<ShareTotals::Member> sharers_;
    std::vector<Tick> ends_;
};

}  // namespace

std::vector<Replacement> plan_folds(const Window& window, std::uint64_t& episodes) {
    return Planner(window, episodes).plan();
}

}  // namespace taskscope::fold
