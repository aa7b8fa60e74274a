// Statistics of a set of durations. They merge, and their size does not grow with the set.
#pragma once

#include <tsl/robin_map.h>
#include <memory>
#include <span>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

class Durations {
public:
    struct Bucket {
        std::uint64_t count = 0;
        Ns max_ns = 0;  // kUnobserved for the folded ones
    };

    Durations() = default;
    Durations(const Durations& other) { merge(other); }
    Durations(Durations&&) = default;
    Durations& operator=(const Durations& other) { return *this = Durations(other); }
    Durations& operator=(Durations&&) = default;
    ~Durations() = default;

    void add(Ns duration_ns);
    // So many, of which only the sum is known.
    void add_folded(std::uint64_t count, Ns total_ns);
    // Takes time off the total that two of them share, as the levels of a recursion do. The mean stays.
    void discount(Ns shared_ns) {
        in_buckets();
        shared_ns_ += shared_ns;
    }
    void merge(const Durations& other);
    // From what `buckets`, `total_ns`, `min_ns` and `shared_ns` gave.
    static Durations restore(const std::vector<Bucket>& buckets, Ns total_ns, Ns min_ns, Ns shared_ns = 0);

    std::uint64_t count() const { return count_; }
    Ns total_ns() const { return total_ns_ - shared_ns_; }
    Ns shared_ns() const { return shared_ns_; }
    Ns mean_ns() const { return count_ == 0 ? 0 : (total_ns_ + static_cast<Ns>(count_ / 2)) / static_cast<Ns>(count_); }
    std::uint64_t folded_count() const;
    // The rest mean nothing if any are folded.
    Ns min_ns() const { return count_ == 0 ? 0 : min_ns_; }
    Ns max_ns() const { return max_ns_; }
    // A duration that really occurred, at most 0.4% above the exact nearest-rank quantile.
    Ns quantile_ns(double fraction) const;
    std::vector<Bucket> buckets() const;  // shortest first

private:
    using Buckets = tsl::robin_map<std::uint32_t, Bucket>;

    static void add_to(Buckets& buckets, const Bucket& more);
    Buckets& in_buckets();
    std::span<const std::uint32_t> listed() const { return {shorter_ns_.get(), shorter_ns_ ? count_ - 1 : 0}; }
    void list(std::uint32_t duration_ns);

    std::uint64_t count_ = 0;
    Ns total_ns_ = 0;
    Ns shared_ns_ = 0;
    Ns min_ns_ = kNever;
    Ns max_ns_ = 0;
    // There may be a million names, most of them rarely used. Until there are buckets, all but the longest are listed;
    // the list's length and room follow from the count.
    std::unique_ptr<std::uint32_t[]> shorter_ns_;
    std::unique_ptr<Buckets> buckets_;
};

}  // namespace taskscope
