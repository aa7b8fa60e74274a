// The samples that are not yet in a file. The longer a process runs, the fewer are kept, and the more each stands for.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "inproc/wire/samples.hpp"

namespace taskscope::sampling {

using wire::SampleKind;

struct Task {
    int pid = 0;
    int tid = 0;
};

// Times are those of CLOCK_MONOTONIC_RAW. The amount is spread over the interval, which may be a single moment.
struct Sample {
    int tid = 0;
    SampleKind kind = SampleKind::User;
    Interval interval;
    std::int64_t amount = 0;
    std::uint32_t site = 0;  // in the CodeMap; 0 for none
};

struct Life {
    int tid = 0;
    Interval interval;
    std::string name;
};

struct Batch {
    std::vector<Sample> samples;
    std::vector<Life> lives;
};

// What a thread has gathered of each kind towards its next sample.
using Remainders = std::array<std::optional<std::int64_t>, wire::kSampleKinds>;

class SampleStore {
public:
    // A process that is recorded is thinned by its own samples alone. All others share one rate.
    void single_out(int pid) { rates_[pid] = {}; }
    void forget(int pid) { rates_.erase(pid); }

    // Whether to keep something that happened at one moment, and if so the amount that it stands for.
    std::optional<std::int64_t> weigh(Task task, SampleKind kind, std::int64_t amount, Remainders& remainders);
    // A long time off the core is kept as it is, and short ones are sampled.
    void add_absence(Task task, SampleKind kind, Interval interval, Remainders& remainders);
    void add(int pid, const Sample& sample) { batches_[pid].samples.push_back(sample); }
    void add(int pid, Life life) { batches_[pid].lives.push_back(std::move(life)); }
    // The kernel dropped events in this time.
    void add_loss(Interval interval);

    std::size_t count(int pid) const { return batches_.contains(pid) ? batches_.at(pid).samples.size() : 0; }
    // Removes what began before that time.
    Batch take(int pid, Ns before_ns = kNever);
    // Drops what ended before that time, and starts again at the full rate.
    void discard(int pid, Ns before_ns);
    Batch take_all();
    const std::vector<Interval>& losses() const { return losses_; }

private:
    struct Rate {
        std::int64_t unit = 0;  // 0 until it is first used
        std::size_t kept = 0;
    };
    using Rates = std::array<Rate, wire::kSampleKinds>;

    Rate& rate_of(int pid, SampleKind kind, std::int64_t first_unit);
    static void note_kept(Rate& rate, SampleKind kind);

    std::map<int, Rates> rates_;
    Rates shared_rates_;
    std::map<int, Batch> batches_;
    std::vector<Interval> losses_;
    std::uint64_t threads_seen_ = 0;
};

}  // namespace taskscope::sampling
