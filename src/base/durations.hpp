// Statistics of a set of durations. They merge, and their size does not grow with the set.
#pragma once

#include <tsl/robin_map.h>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

class Durations {
public:
    struct Bucket {
        std::uint64_t count = 0;
        Ns max_ns = 0;
    };

    void add(Ns duration_ns);
    void merge(const Durations& other);
    // From what `buckets`, `total_ns` and `min_ns` gave.
    static Durations restore(const std::vector<Bucket>& buckets, Ns total_ns, Ns min_ns);

    std::uint64_t count() const { return count_; }
    Ns total_ns() const { return total_ns_; }
    Ns mean_ns() const { return count_ == 0 ? 0 : (total_ns_ + static_cast<Ns>(count_ / 2)) / static_cast<Ns>(count_); }
    Ns min_ns() const { return count_ == 0 ? 0 : min_ns_; }
    Ns max_ns() const { return max_ns_; }
    // A duration that really occurred, at most 0.4% above the exact nearest-rank quantile.
    Ns quantile_ns(double fraction) const;
    std::vector<Bucket> buckets() const;  // shortest first

    template <typename Archive>
    void serialize(Archive& archive) {
        archive(count_, total_ns_, min_ns_, max_ns_, buckets_);
    }

private:
    void add_to_bucket(const Bucket& more);
    void spell_out();

    std::uint64_t count_ = 0;
    Ns total_ns_ = 0;
    Ns min_ns_ = kNever;
    Ns max_ns_ = 0;
    tsl::robin_map<std::uint32_t, Bucket> buckets_;  // may be empty for one duration: many names are used once
};

}  // namespace taskscope
