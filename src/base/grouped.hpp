// Values grouped by a dense key, in one flat array (compressed sparse rows).
#pragma once

#include <span>

#include "base/offsets.hpp"

namespace taskscope {

template <typename Key, typename Value>
class Grouped {
public:
    Grouped() = default;

    // `produce(emit)` calls `emit(key, value)` for every entry. It runs twice: to count, then to fill.
    // Within a group, values keep their order.
    template <typename Producer>
    Grouped(std::size_t key_count, Producer produce) {
        BigVector<std::uint32_t> bounds(key_count + 2, 0);
        produce([&](Key key, const Value& /*value*/) { ++bounds[key.value + 2]; });
        for (std::size_t i = 2; i < bounds.size(); ++i) bounds[i] += bounds[i - 1];
        values_.resize(bounds.back());
        if (values_.empty()) return;
        produce([&](Key key, const Value& value) { values_[bounds[key.value + 1]++] = value; });
        offsets_ = Offsets(std::span(bounds).first(key_count + 1));
    }

    // Empty for a key beyond those that it was built with.
    std::span<const Value> operator[](Key key) const {
        if (key.value >= offsets_.size()) return {};
        const auto [first, last] = offsets_[key.value];
        return {values_.data() + first, values_.data() + last};
    }

    // In two steps, with other work between them, a group is fetched without waiting for memory.
    void prefetch_place(Key key) const {
        if (key.value < offsets_.size()) offsets_.prefetch(key.value);
    }
    void prefetch_values(Key key) const { __builtin_prefetch((*this)[key].data()); }

    std::span<const Value> values() const { return values_; }
    std::size_t value_count() const { return values_.size(); }
    std::size_t bytes() const { return offsets_.bytes() + values_.size() * sizeof(Value); }

private:
    Offsets offsets_;
    BigVector<Value> values_;
};

}  // namespace taskscope
