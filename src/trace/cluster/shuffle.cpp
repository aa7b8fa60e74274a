#include "trace/cluster/shuffle.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace taskscope::cluster {
namespace {

struct Label {
    Shuffle::Key key;
    std::size_t bytes = 0;
};

template <typename T>
std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T take_front(std::string_view& bytes) {
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
    return value;
}

}  // namespace

void Shuffle::put_bytes(Key key, std::string_view bytes) {
    if (bytes.empty()) return;
    const std::size_t owner = owner_of(key.id);
    if (owner == team_.member()) return store(key, bytes);
    const Label label{key, bytes.size()};
    parcels_[owner].append(bytes_of(label)).append(bytes);
}

void Shuffle::store(Key key, std::string_view bytes) {
    Chunk& newest = newest_[key];
    newest = {spool_.append(bytes_of(newest), bytes) + sizeof(Chunk), bytes.size()};
}

void Shuffle::deliver() {
    for (const std::string& parcel : team_.exchange(std::exchange(parcels_, std::vector<std::string>(team_.size())))) {
        for (std::string_view rest = parcel; !rest.empty();) {
            const auto label = take_front<Label>(rest);
            store(label.key, rest.substr(0, label.bytes));
            rest.remove_prefix(label.bytes);
        }
    }
}

std::vector<Shuffle::Chunk> Shuffle::chunks(Key key) const {
    std::vector<Chunk> all;
    const auto newest = newest_.find(key);
    for (Chunk chunk = newest != newest_.end() ? newest->second : Chunk(); chunk.bytes > 0;) {
        all.push_back(chunk);
        spool_.read(chunk.offset - sizeof chunk, &chunk, sizeof chunk);
    }
    return all;
}

std::vector<std::uint64_t> Shuffle::ids_in(std::initializer_list<std::uint64_t> tables) const {
    std::vector<std::uint64_t> ids;
    for (const std::uint64_t table : tables) {
        for (auto entry = newest_.lower_bound({table, 0}); entry != newest_.end() && entry->first.table == table;
             ++entry)
            ids.push_back(entry->first.id);
    }
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
}

std::size_t Shuffle::most_of_any_member(std::size_t own) const {
    std::size_t most = 0;
    for (const std::string& parcel : team_.exchange(std::vector(team_.size(), std::string(bytes_of(own))))) {
        std::string_view bytes = parcel;
        most = std::max(most, take_front<std::size_t>(bytes));
    }
    return most;
}

}  // namespace taskscope::cluster
