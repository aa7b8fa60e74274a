// A hash table keyed by text, which can be searched without making a string.
#pragma once

#include <tsl/robin_map.h>
#include <string>
#include <string_view>

namespace taskscope::import {

struct TextHash {
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

template <typename Value>
using TextMap = tsl::robin_map<std::string, Value, TextHash, std::equal_to<>>;

// The value under `key`, which `make()` supplies the first time.
template <typename Value, typename Make>
Value find_or_add(TextMap<Value>& map, std::string_view key, Make make) {
    if (const auto known = map.find(key); known != map.end()) return known->second;
    Value value = make();
    map.insert_or_assign(std::string(key), value);
    return value;
}

}  // namespace taskscope::import
