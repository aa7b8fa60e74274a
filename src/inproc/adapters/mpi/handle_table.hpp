// Values by MPI handle: an open-addressed table on malloc.
#pragma once

#include <sched.h>
#include <atomic>
#include <cstdlib>

#include "inproc/adapters/mpi/library.hpp"

namespace taskscope::adapters::mpi {

// Held only around table operations, never across a call that may block. Free unless threads may call MPI at once.
class TableGuard {
public:
    explicit TableGuard(std::atomic<bool>& lock, bool needed = g_mpi.concurrent) : lock_(needed ? &lock : nullptr) {
        while (lock_ != nullptr && lock_->exchange(true, std::memory_order_acquire)) sched_yield();
    }
    ~TableGuard() {
        if (lock_ != nullptr) lock_->store(false, std::memory_order_release);
    }
    TableGuard(const TableGuard&) = delete;
    TableGuard& operator=(const TableGuard&) = delete;

private:
    std::atomic<bool>* lock_;
};

inline std::uint64_t mixed(std::uint64_t value) {
    value = (value ^ value >> 31) * 0x9E3779B97F4A7C15;
    value = (value ^ value >> 29) * 0xD6E8FEB86659FD93;
    return value ^ value >> 32;
}

// Keys are never 0. Pointers to values last until the next insertion or removal.
template <typename Value>
class HandleTable {
public:
    Value* find(Word key) {
        Slot* slot = capacity_ != 0 ? slot_for(key) : nullptr;
        return slot != nullptr && slot->key != 0 ? &slot->value : nullptr;
    }

    // All zeros if it is new; null if memory has run out.
    Value* find_or_add(Word key) {
        if (2 * size_ >= capacity_ && !grow()) return find(key);
        Slot* slot = slot_for(key);
        if (slot->key == 0) {
            *slot = {key, {}};
            ++size_;
        }
        return &slot->value;
    }

    void remove(Word key) {
        if (find(key) == nullptr) return;
        std::size_t hole = static_cast<std::size_t>(slot_for(key) - slots_);
        for (std::size_t i = next(hole); slots_[i].key != 0; i = next(i)) {
            if (((i - home(slots_[i].key)) & (capacity_ - 1)) < ((i - hole) & (capacity_ - 1))) continue;
            slots_[hole] = slots_[i];
            hole = i;
        }
        slots_[hole].key = 0;
        --size_;
    }

private:
    struct Slot {
        Word key;
        Value value;
    };

    std::size_t home(Word key) const { return mixed(key) & (capacity_ - 1); }
    std::size_t next(std::size_t index) const { return (index + 1) & (capacity_ - 1); }

    Slot* slot_for(Word key) {
        std::size_t index = home(key);
        while (slots_[index].key != 0 && slots_[index].key != key) index = next(index);
        return &slots_[index];
    }

    bool grow() {
        const std::size_t old_capacity = capacity_;
        const std::size_t capacity = old_capacity != 0 ? 2 * old_capacity : 64;
        auto* slots = static_cast<Slot*>(std::calloc(capacity, sizeof(Slot)));
        if (slots == nullptr) return false;
        Slot* old = slots_;
        slots_ = slots;
        capacity_ = capacity;
        for (std::size_t i = 0; i < old_capacity; ++i) {
            if (old[i].key != 0) *slot_for(old[i].key) = old[i];
        }
        std::free(old);
        return true;
    }

    Slot* slots_ = nullptr;
    std::size_t capacity_ = 0;
    std::size_t size_ = 0;
};

}  // namespace taskscope::adapters::mpi
