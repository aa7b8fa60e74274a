#include "record/sampling/sample_store.hpp"

namespace taskscope::sampling {
namespace {

constexpr Ns kFirstAbsenceUnitNs = 64'000;
constexpr Ns kLargestUnit = 100'000'000;

// The unit doubles each time that so many have been kept.
constexpr std::size_t quota_of(SampleKind kind) { return kind == SampleKind::User ? 8192 : 1024; }

template <typename Row>
std::vector<Row> take_earlier(std::vector<Row>& rows, Ns before_ns) {
    const auto later = std::stable_partition(rows.begin(), rows.end(),
                                             [&](const Row& row) { return row.interval.begin_ns < before_ns; });
    std::vector<Row> taken(rows.begin(), later);
    rows.erase(rows.begin(), later);
    return taken;
}

}  // namespace

SampleStore::Rate& SampleStore::rate_of(int pid, SampleKind kind, std::int64_t first_unit) {
    const auto own = rates_.find(pid);
    Rate& rate = (own != rates_.end() ? own->second : shared_rates_)[static_cast<std::size_t>(kind)];
    if (rate.unit == 0) rate.unit = first_unit;
    return rate;
}

void SampleStore::note_kept(Rate& rate, SampleKind kind) {
    if (++rate.kept % quota_of(kind) == 0 && rate.unit < kLargestUnit) rate.unit *= 2;
}

std::optional<std::int64_t> SampleStore::weigh(Task task, SampleKind kind, std::int64_t amount,
                                               Remainders& remainders) {
    Rate& rate = rate_of(task.pid, kind, amount);
    std::optional<std::int64_t>& remainder = remainders[static_cast<std::size_t>(kind)];
    // Threads start evenly spread over the unit, or else those that live for less than one would never be seen.
    constexpr double kGoldenRatio = 0.6180339887498949;
    if (!remainder)
        remainder = scaled(rate.unit - 1, std::fmod(static_cast<double>(++threads_seen_) * kGoldenRatio, 1.0));
    const std::int64_t unit = rate.unit;
    if ((*remainder += amount) < unit) return std::nullopt;
    *remainder -= unit;
    note_kept(rate, kind);
    return unit;
}

void SampleStore::add_absence(Task task, SampleKind kind, Interval interval, Remainders& remainders) {
    const Ns length_ns = interval.duration_ns();
    if (length_ns <= 0) return;
    if (Rate& rate = rate_of(task.pid, kind, kFirstAbsenceUnitNs); length_ns >= rate.unit) {
        note_kept(rate, kind);
        add(task.pid, {task.tid, kind, interval, length_ns});
    } else if (const std::optional<Ns> amount = weigh(task, kind, length_ns, remainders)) {
        const Ns middle_ns = interval.begin_ns + length_ns / 2;
        add(task.pid, {task.tid, kind, {middle_ns, middle_ns}, *amount});
    }
}

void SampleStore::add_loss(Interval interval) {
    for (; !losses_.empty() && losses_.back().end_ns >= interval.begin_ns; losses_.pop_back())
        interval = {std::min(interval.begin_ns, losses_.back().begin_ns), interval.end_ns};
    losses_.push_back(interval);
}

Batch SampleStore::take(int pid, Ns before_ns) {
    Batch& held = batches_[pid];
    Batch taken{take_earlier(held.samples, before_ns), take_earlier(held.lives, before_ns)};
    if (held.samples.empty() && held.lives.empty()) batches_.erase(pid);
    return taken;
}

void SampleStore::discard(int pid, Ns before_ns) {
    const auto is_past = [&](const auto& row) { return row.interval.end_ns < before_ns; };
    std::erase_if(batches_[pid].samples, is_past);
    std::erase_if(batches_[pid].lives, is_past);
    single_out(pid);
}

Batch SampleStore::take_all() {
    Batch all;
    for (const auto& [pid, batch] : batches_) {
        all.samples.insert(all.samples.end(), batch.samples.begin(), batch.samples.end());
        all.lives.insert(all.lives.end(), batch.lives.begin(), batch.lives.end());
    }
    batches_.clear();
    return all;
}

}  // namespace taskscope::sampling
