#include "base/durations.hpp"

#include <bit>
#include <cmath>

namespace taskscope {
namespace {

constexpr int kSignificantBits = 9;

std::uint32_t bucket_of(Ns duration_ns) {
    const auto value = static_cast<std::uint64_t>(duration_ns);
    const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - kSignificantBits);
    const auto index =
        static_cast<std::uint32_t>((static_cast<std::uint64_t>(shift) << (kSignificantBits - 1)) + (value >> shift));
    // Neighbouring keys would form long runs in the table.
    return index * 0x9E3779B1U;
}

}  // namespace

void Durations::add_to_bucket(const Bucket& more) {
    const std::uint32_t key = bucket_of(more.max_ns);
    auto known = buckets_.find(key);
    Bucket& bucket = known != buckets_.end() ? known.value() : buckets_[key];
    bucket = {bucket.count + more.count, std::max(bucket.max_ns, more.max_ns)};
}

void Durations::spell_out() {
    if (count_ == 1 && buckets_.empty()) add_to_bucket({1, max_ns_});
}

void Durations::add(Ns duration_ns) {
    spell_out();
    if (++count_ > 1) add_to_bucket({1, duration_ns});
    total_ns_ += duration_ns;
    min_ns_ = std::min(min_ns_, duration_ns);
    max_ns_ = std::max(max_ns_, duration_ns);
}

void Durations::merge(const Durations& other) {
    if (other.count_ == 1 && other.buckets_.empty()) return add(other.max_ns_);
    spell_out();
    count_ += other.count_;
    total_ns_ += other.total_ns_;
    min_ns_ = std::min(min_ns_, other.min_ns_);
    max_ns_ = std::max(max_ns_, other.max_ns_);
    for (const auto& [index, theirs] : other.buckets_) add_to_bucket(theirs);
}

Durations Durations::restore(const std::vector<Bucket>& buckets, Ns total_ns, Ns min_ns) {
    Durations durations;
    durations.total_ns_ = total_ns;
    durations.min_ns_ = min_ns;
    for (const Bucket& bucket : buckets) {
        durations.count_ += bucket.count;
        durations.max_ns_ = std::max(durations.max_ns_, bucket.max_ns);
        durations.buckets_[bucket_of(bucket.max_ns)] = bucket;
    }
    return durations;
}

std::vector<Durations::Bucket> Durations::buckets() const {
    if (count_ == 1 && buckets_.empty()) return {{1, max_ns_}};
    std::vector<Bucket> sorted;
    sorted.reserve(buckets_.size());
    for (const auto& [index, bucket] : buckets_) sorted.push_back(bucket);
    std::sort(sorted.begin(), sorted.end(), [](const Bucket& a, const Bucket& b) { return a.max_ns < b.max_ns; });
    return sorted;
}

Ns Durations::quantile_ns(double fraction) const {
    const auto rank = static_cast<std::uint64_t>(std::ceil(fraction * static_cast<double>(count_)));
    std::uint64_t seen = 0;
    for (const Bucket& bucket : buckets()) {
        seen += bucket.count;
        if (seen >= rank) return bucket.max_ns;
    }
    return max_ns_;
}

}  // namespace taskscope
