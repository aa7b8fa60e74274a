// Values grouped by a dense key, in two flat arrays (compressed sparse rows).
#pragma once

#include <span>

#include "base/column.hpp"

namespace taskscope {

template <typename Key, typename Value>
class Grouped {
public:
    Grouped() = default;

    // `produce(emit)` calls `emit(key, value)` for every entry. It runs twice: to count, then to fill.
    // Within a group, values keep their order.
    template <typename Producer>
    Grouped(std::size_t key_count, Producer produce) : offsets_(key_count + 2, 0) {
        produce([&](Key key, const Value& /*value*/) { ++offsets_[key.value + 2]; });
        for (std::size_t i = 2; i < offsets_.size(); ++i) offsets_[i] += offsets_[i - 1];
        values_.resize(offsets_.back());
        if (values_.empty()) {
            offsets_ = BigVector<std::uint32_t>();
            return;
        }
        produce([&](Key key, const Value& value) { values_[offsets_[key.value + 1]++] = value; });
        offsets_.pop_back();
    }

    // Empty for a key beyond those that it was built with.
    std::span<const Value> operator[](Key key) const {
        if (std::size_t{key.value} + 1 >= offsets_.size()) return {};
        return {values_.data() + offsets_[key.value], values_.data() + offsets_[key.value + 1]};
    }

    // In two steps, with other work between them, a group is fetched without waiting for memory.
    void prefetch_place(Key key) const {
        if (key.value < offsets_.size()) __builtin_prefetch(offsets_.data() + key.value);
    }
    void prefetch_values(Key key) const { __builtin_prefetch((*this)[key].data()); }

    std::span<const Value> values() const { return values_; }
    std::size_t value_count() const { return values_.size(); }
    std::size_t bytes() const { return offsets_.size() * sizeof(std::uint32_t) + values_.size() * sizeof(Value); }

private:
    BigVector<std::uint32_t> offsets_;
    BigVector<Value> values_;
};

}  // namespace taskscope
