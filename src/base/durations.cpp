#include "base/durations.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace taskscope {
namespace {

constexpr int kSignificantBits = 9;
constexpr std::uint64_t kMaxListed = 30;

std::uint32_t bucket_of(Ns duration_ns) {
    const auto value = static_cast<std::uint64_t>(duration_ns);
    const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - kSignificantBits);
    const auto index =
        static_cast<std::uint32_t>((static_cast<std::uint64_t>(shift) << (kSignificantBits - 1)) + (value >> shift));
    // Neighbouring keys would form long runs in the table.
    return index * 0x9E3779B1U;
}

}  // namespace

void Durations::add_to(Buckets& buckets, const Bucket& more) {
    const std::uint32_t key = bucket_of(more.max_ns);
    auto known = buckets.find(key);
    Bucket& bucket = known != buckets.end() ? known.value() : buckets[key];
    bucket = {bucket.count + more.count, bucket.count > 0 ? std::max(bucket.max_ns, more.max_ns) : more.max_ns};
}

Durations::Buckets& Durations::in_buckets() {
    if (buckets_) return *buckets_;
    buckets_ = std::make_unique<Buckets>();
    for (const Ns duration_ns : listed()) add_to(*buckets_, {1, duration_ns});
    shorter_ns_.reset();
    if (count_ > 0) add_to(*buckets_, {1, max_ns_});
    return *buckets_;
}

void Durations::list(std::uint32_t duration_ns) {
    const std::span<const std::uint32_t> old = listed();
    // Room for 6, 14 or 30 fills a block of the heap exactly.
    if (old.empty() || (old.size() >= 6 && std::has_single_bit(old.size() + 2))) {
        auto grown = std::make_unique<std::uint32_t[]>(std::max<std::size_t>(6, 2 * old.size() + 2));
        std::copy(old.begin(), old.end(), grown.get());
        shorter_ns_ = std::move(grown);
    }
    shorter_ns_[old.size()] = duration_ns;
}

void Durations::add(Ns duration_ns) {
    const Ns shorter_ns = std::min(duration_ns, max_ns_);
    if (buckets_ || count_ > kMaxListed || !std::in_range<std::uint32_t>(shorter_ns)) {
        add_to(in_buckets(), {1, duration_ns});
    } else if (count_ > 0) {
        list(static_cast<std::uint32_t>(shorter_ns));
    }
    ++count_;
    total_ns_ += duration_ns;
    min_ns_ = std::min(min_ns_, duration_ns);
    max_ns_ = std::max(max_ns_, duration_ns);
}

void Durations::add_folded(std::uint64_t count, Ns total_ns) {
    add_to(in_buckets(), {count, kUnobserved});
    count_ += count;
    total_ns_ += total_ns;
}

std::uint64_t Durations::folded_count() const {
    if (!buckets_) return 0;
    const auto folded = buckets_->find(bucket_of(kUnobserved));
    return folded != buckets_->end() ? folded->second.count : 0;
}

void Durations::merge(const Durations& other) {
    if (!other.buckets_) {
        for (const Ns duration_ns : other.listed()) add(duration_ns);
        if (other.count_ > 0) add(other.max_ns_);
        return;
    }
    Buckets& ours = in_buckets();
    for (const auto& [index, theirs] : *other.buckets_) add_to(ours, theirs);
    count_ += other.count_;
    total_ns_ += other.total_ns_;
    shared_ns_ += other.shared_ns_;
    min_ns_ = std::min(min_ns_, other.min_ns_);
    max_ns_ = std::max(max_ns_, other.max_ns_);
}

Durations Durations::restore(const std::vector<Bucket>& buckets, Ns total_ns, Ns min_ns, Ns shared_ns) {
    Durations durations;
    for (const Bucket& bucket : buckets) {
        add_to(durations.in_buckets(), bucket);
        durations.count_ += bucket.count;
        durations.max_ns_ = std::max(durations.max_ns_, bucket.max_ns);
    }
    durations.total_ns_ = total_ns + shared_ns;
    durations.shared_ns_ = shared_ns;
    durations.min_ns_ = durations.count_ > 0 ? min_ns : kNever;
    return durations;
}

std::vector<Durations::Bucket> Durations::buckets() const {
    if (count_ == 1) return {{1, max_ns_}};
    Durations copy = buckets_ ? Durations() : *this;
    std::vector<Bucket> sorted;
    for (const auto& [index, bucket] : buckets_ ? *buckets_ : copy.in_buckets()) sorted.push_back(bucket);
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
