// The global definitions. Real files repeat them, use them before they come, and number them sparsely.
#pragma once

#include <map>

#include "trace/import/common/draft.hpp"
#include "trace/import/otf2/archive.hpp"

namespace taskscope::import::otf2 {

template <typename Value>
using ById = tsl::robin_map<std::uint64_t, Value, MixedHash>;

template <typename Value>
const Value* find(const ById<Value>& table, std::uint64_t id) {
    const auto found = table.find(id);
    return found != table.end() ? &found->second : nullptr;
}

struct Definitions {
    struct Property {
        OTF2_StringRef name;
        OTF2_Type type;
        OTF2_AttributeValue value;
    };
    struct Location {
        OTF2_StringRef name = OTF2_UNDEFINED_STRING;
        OTF2_LocationType type = OTF2_LOCATION_TYPE_UNKNOWN;
        OTF2_LocationGroupRef group = OTF2_UNDEFINED_LOCATION_GROUP;
        std::uint64_t stated_events = 0;
    };
    struct LocationGroup {
        OTF2_SystemTreeNodeRef node;
        OTF2_LocationGroupRef creator;
    };
    struct Region {
        OTF2_StringRef name;
        OTF2_RegionRole role;
        OTF2_Paradigm paradigm;
        OTF2_StringRef file;
        std::uint32_t line;
    };
    struct RankList {
        std::vector<std::uint64_t> world_ranks;
        bool self = false;
        bool global = false;  // events give world ranks already
    };
    struct Communicator {
        OTF2_GroupRef group;
        OTF2_GroupRef other_group;  // of an intercommunicator
    };
    struct MetricMember {
        OTF2_StringRef name;
        double factor;
        bool accumulates;  // since the start
    };

    const std::string& text(OTF2_StringRef reference) const;
    // Nothing unless it is a number or a string.
    std::optional<FieldValue> value_of(OTF2_Type type, const OTF2_AttributeValue& value) const;
    Ns time_ns(OTF2_TimeStamp ticks) const;

    std::uint64_t ticks_per_second = 0;
    std::uint64_t first_tick = 0;
    ById<std::string> strings;
    ById<OTF2_StringRef> node_names;
    ById<LocationGroup> location_groups;
    std::map<OTF2_LocationRef, Location> locations;
    ById<std::vector<Property>> location_properties;
    ById<std::vector<Property>> group_properties;
    ById<Region> regions;
    ById<OTF2_RegionRef> context_regions;
    std::vector<OTF2_LocationRef> location_of_rank;
    ById<RankList> rank_lists;
    ById<Communicator> communicators;
    ById<OTF2_CommRef> windows;
    ById<MetricMember> metric_members;
    ById<std::vector<OTF2_MetricMemberRef>> metric_classes;
    ById<OTF2_MetricRef> metric_instances;
    ById<OTF2_StringRef> attribute_names;
    ById<OTF2_StringRef> parameter_names;
};

// Throws InputError.
Definitions read_definitions(Archive& archive);

}  // namespace taskscope::import::otf2
