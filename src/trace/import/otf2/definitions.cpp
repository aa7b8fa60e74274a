#include "trace/import/otf2/definitions.hpp"

namespace taskscope::import::otf2 {
namespace {

struct Collector : CallbackTarget {
    Definitions definitions;
};

// Makes a callback of a lambda whose first parameter is the Definitions.
template <typename Handler, typename... Fields>
OTF2_CallbackCode relay(void* data, Fields... fields) {
    auto& collector = *static_cast<Collector*>(data);
    return collector.guarded([&] { Handler()(collector.definitions, fields...); });
}

template <typename Handler, typename... Fields>
void on(OTF2_GlobalDefReaderCallbacks* callbacks,
        OTF2_ErrorCode (*set)(OTF2_GlobalDefReaderCallbacks*, OTF2_CallbackCode (*)(void*, Fields...)),
        Handler /*handler*/) {
    set(callbacks, relay<Handler, Fields...>);
}

void listen_to_places(OTF2_GlobalDefReaderCallbacks* c) {
    on(c, OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback,
       [](Definitions& d, auto resolution, auto offset, auto... /*length and date*/) {
           d.ticks_per_second = resolution;
           d.first_tick = offset;
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetStringCallback,
       [](Definitions& d, auto id, const char* text) { d.strings[id] = text; });
    on(c, OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback,
       [](Definitions& d, auto id, auto name, auto... /*rest*/) { d.node_names[id] = name; });
    on(c, OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback,
       [](Definitions& d, auto id, auto /*name*/, auto /*type*/, auto node, auto creator) {
           d.location_groups[id] = {node, creator};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetLocationCallback,
       [](Definitions& d, auto id, auto name, auto type, auto events, auto group) {
           if (d.locations.size() == kMaxThreads) throw LimitExceeded{kMaxThreads, "locations"};
           d.locations[id] = {name, type, group, events};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback,
       [](Definitions& d, auto id, auto... property) { d.location_properties[id].push_back({property...}); });
    on(c, OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback,
       [](Definitions& d, auto id, auto... property) { d.group_properties[id].push_back({property...}); });
}

void listen_to_communicators(OTF2_GlobalDefReaderCallbacks* c) {
    on(c, OTF2_GlobalDefReaderCallbacks_SetGroupCallback,
       [](Definitions& d, auto id, auto /*name*/, auto type, auto paradigm, auto flags, auto count, auto members) {
           if (paradigm != OTF2_PARADIGM_MPI) return;
           if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) return d.location_of_rank.assign(members, members + count);
           d.rank_lists[id] = {{members, members + count},
                               type == OTF2_GROUP_TYPE_COMM_SELF,
                               (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetCommCallback,
       [](Definitions& d, auto id, auto /*name*/, auto group, auto... /*rest*/) {
           d.communicators[id] = {group, OTF2_UNDEFINED_GROUP};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetInterCommCallback,
       [](Definitions& d, auto id, auto /*name*/, auto group, auto other_group, auto... /*rest*/) {
           d.communicators[id] = {group, other_group};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback,
       [](Definitions& d, auto id, auto /*name*/, auto communicator, auto /*flags*/) { d.windows[id] = communicator; });
}

void listen_to_names(OTF2_GlobalDefReaderCallbacks* c) {
    on(c, OTF2_GlobalDefReaderCallbacks_SetRegionCallback,
       [](Definitions& d, auto id, auto name, auto /*canonical name*/, auto /*description*/, auto role, auto paradigm,
          auto /*flags*/, auto file, auto line, auto /*last line*/) {
           d.regions[id] = {name, role, paradigm, file, line};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback,
       [](Definitions& d, auto id, auto region, auto... /*rest*/) { d.context_regions[id] = region; });
    on(c, OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback,
       [](Definitions& d, auto id, auto name, auto /*description*/, auto /*type*/, auto mode, auto /*value type*/,
          auto base, auto exponent, auto /*unit*/) {
           d.metric_members[id] = {name, std::pow(base == OTF2_BASE_BINARY ? 2 : 10, static_cast<double>(exponent)),
                                   mode == OTF2_METRIC_ACCUMULATED_START};
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback,
       [](Definitions& d, auto id, auto count, auto members, auto... /*rest*/) {
           d.metric_classes[id].assign(members, members + count);
       });
    on(c, OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback,
       [](Definitions& d, auto id, auto metric_class, auto... /*rest*/) { d.metric_instances[id] = metric_class; });
    on(c, OTF2_GlobalDefReaderCallbacks_SetAttributeCallback,
       [](Definitions& d, auto id, auto name, auto... /*rest*/) { d.attribute_names[id] = name; });
    on(c, OTF2_GlobalDefReaderCallbacks_SetParameterCallback,
       [](Definitions& d, auto id, auto name, auto /*type*/) { d.parameter_names[id] = name; });
}

}  // namespace

const std::string& Definitions::text(OTF2_StringRef reference) const {
    static const std::string none;
    const std::string* found = find(strings, reference);
    return found != nullptr ? *found : none;
}

std::optional<FieldValue> Definitions::value_of(OTF2_Type type, const OTF2_AttributeValue& value) const {
    switch (type) {
        case OTF2_TYPE_INT64: return value.int64;
        case OTF2_TYPE_UINT64: return value.uint64;
        case OTF2_TYPE_DOUBLE: return value.float64;
        case OTF2_TYPE_STRING: return std::string_view(text(value.stringRef));
        default: return std::nullopt;
    }
}

Ns Definitions::time_ns(OTF2_TimeStamp ticks) const {
    __extension__ using Wide = __int128;
    const Wide exact = (Wide{ticks} - first_tick) * 1'000'000'000 / ticks_per_second;
    return static_cast<Ns>(std::clamp<Wide>(exact, -kMaxTimeNs, kMaxTimeNs));
}

Definitions read_definitions(Archive& archive) {
    const std::string path = archive.global_definitions_path();
    OTF2_GlobalDefReader* reader = OTF2_Reader_GetGlobalDefReader(archive.reader());
    if (reader == nullptr) throw InputError("cannot read {}: {}", path, archive.take_error());
    const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&OTF2_GlobalDefReaderCallbacks_Delete)> callbacks(
        OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
    listen_to_places(callbacks.get());
    listen_to_communicators(callbacks.get());
    listen_to_names(callbacks.get());
    Collector collector;
    OTF2_Reader_RegisterGlobalDefCallbacks(archive.reader(), reader, callbacks.get(), &collector);
    std::uint64_t count = 0;
    const OTF2_ErrorCode status =
        OTF2_Reader_ReadGlobalDefinitions(archive.reader(), reader, most_records_in(path), &count);
    collector.rethrow_failure();
    if (status != OTF2_SUCCESS) throw InputError("{}, definition {}: {}", path, count + 1, archive.take_error());
    OTF2_Reader_CloseGlobalDefReader(archive.reader(), reader);
    if (collector.definitions.ticks_per_second == 0) throw InputError("{} does not say how fast its clock ticks", path);
    return std::move(collector.definitions);
}

}  // namespace taskscope::import::otf2
