// The PTG tasks that some predecessor has named and that have not yet run.
#include <cstdlib>

#include "inproc/adapters/common/spin_lock.hpp"
#include "inproc/adapters/parsec/objects.hpp"

namespace taskscope::adapters::parsec {
namespace {

struct Entry {
    std::uint64_t identity;
    taskscope_task task;
    Entry* next;
};

struct Bucket {
    SpinLock lock;
    Entry* first;

    Entry*& link_to(std::uint64_t identity) {
        Entry** link = &first;
        while (*link != nullptr && (*link)->identity != identity) link = &(*link)->next;
        return *link;
    }
};

constexpr unsigned kBucketBits = 14;
Bucket g_buckets[std::size_t{1} << kBucketBits];

Bucket& bucket_of(const Description& task) {
    return g_buckets[task.identity() * 0x9E3779B97F4A7C15 >> (64 - kBucketBits)];
}

}  // namespace

taskscope_task announce(const Description& task, bool& was_announced) {
    Bucket& bucket = bucket_of(task);
    const SpinLock::Guard guard(bucket.lock);
    Entry*& entry = bucket.link_to(task.identity());
    was_announced = entry != nullptr;
    if (!was_announced && (entry = static_cast<Entry*>(std::malloc(sizeof(Entry)))) != nullptr)
        *entry = {task.identity(), task.submit(), nullptr};
    return entry != nullptr ? entry->task : 0;
}

taskscope_task claim(const Description& task, bool& was_announced) {
    Bucket& bucket = bucket_of(task);
    const SpinLock::Guard guard(bucket.lock);
    Entry*& link = bucket.link_to(task.identity());
    Entry* const entry = link;
    was_announced = entry != nullptr;
    if (!was_announced) return task.submit();
    const taskscope_task recorded = entry->task;
    link = entry->next;
    std::free(entry);
    return recorded;
}

}  // namespace taskscope::adapters::parsec
