// Values as parcels for a Team. All members run the same program, so plain structures travel as their bytes.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "trace/cluster/team.hpp"
#include "trace/model/communication.hpp"

namespace cereal {

template <typename T>
concept Plain = std::is_aggregate_v<T> && std::is_trivially_copyable_v<T>;

template <typename Archive, Plain T>
void serialize(Archive& archive, T& value) {
    archive(binary_data(&value, sizeof value));
}

template <typename Archive, typename Tag>
void serialize(Archive& archive, taskscope::Id<Tag>& id) {
    archive(id.value);
}

}  // namespace cereal

namespace taskscope {

template <typename Archive>
void serialize(Archive& archive, ClockFit& fit) {
    archive(fit.domain, fit.offset_ns, fit.drift, fit.uncertainty_ns);
}

namespace cluster {

template <typename... Values>
std::string pack(const Values&... values) {
    std::ostringstream bytes;
    cereal::BinaryOutputArchive archive(bytes);
    archive(values...);
    return std::move(bytes).str();
}

template <typename... Values>
void unpack(std::string parcel, Values&... values) {
    std::istringstream bytes(std::move(parcel));
    cereal::BinaryInputArchive archive(bytes);
    archive(values...);
}

// Gives every member the leader's value.
template <typename T>
void share(const Team& team, T& value) {
    if (team.size() > 1) unpack(team.broadcast(team.leads() ? pack(value) : std::string()), value);
}

// The leader gets all members' values, in their order; the others get none.
template <typename T>
std::vector<T> collect(const Team& team, T value) {
    std::vector<T> values;
    if (team.size() == 1) {
        values.push_back(std::move(value));
        return values;
    }
    for (std::string& parcel : team.gather(pack(value))) unpack(std::move(parcel), values.emplace_back());
    return values;
}

}  // namespace cluster
}  // namespace taskscope
