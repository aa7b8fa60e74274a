// A lane of things that follow one another, and whose colours do not depend on the mode.
#pragma once

#include "present/timeline/lane.hpp"

namespace taskscope {

struct ListSource {
    struct Item {
        Interval interval;
        Category category;
        float weight = 1;
        std::uint32_t task = 0;
        LabelId label;
    };

    BigVector<Item> items;

    std::size_t size() const { return items.size(); }
    Interval interval(std::size_t i) const { return items[i].interval; }
    void add(std::size_t i, const Interval& part, double* totals) const {
        totals[items[i].category] += items[i].weight * static_cast<double>(part.duration_ns());
    }
};

// Its items' categories are all below `categories`.
std::unique_ptr<Lane> list_lane(Lane::Kind kind, std::string name, std::string group, ListSource source,
                                std::size_t categories);

}  // namespace taskscope
