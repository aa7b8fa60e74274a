// Each kernel's tasks, split by the value of one field.
#pragma once

#include "engine/analysis/measured.hpp"

namespace taskscope {

struct Group {
    // Nothing for the kernel's tasks that lack the field.
    using Value = std::variant<std::monostate, std::int64_t, std::uint64_t, double, std::string>;

    std::string kernel;
    Value value;
    Rated rated;
};

struct Grouping {
    static constexpr std::size_t kMaxGroups = 100'000;

    std::string field;
    std::vector<Group> groups;  // by kernel, then by value
};

// `field` is one of a payload; or else size, iteration, sequence or priority. Throws InputError, listing near matches.
Grouping group_tasks(const Trace& trace, const std::string& field);

}  // namespace taskscope
