#include "trace/import/perfetto/sequence.hpp"

#include "trace/import/perfetto/fields.hpp"

namespace taskscope::import::perfetto {
namespace {

namespace schema = perfetto_schema;

std::optional<Ns> in_range(std::uint64_t count, std::uint64_t unit_ns) {
    return count <= kMaxTimeNs / unit_ns ? std::optional(static_cast<Ns>(count * unit_ns)) : std::nullopt;
}

}  // namespace

void Sequence::add_interned(std::string_view message) {
    using enum schema::InternedData;
    for (Fields<schema::InternedData> data(message); data.next();) {
        const schema::InternedData table = data.tag();
        if (table != Categories && table != EventNames && table != AnnotationNames && table != AnnotationTexts)
            continue;
        std::uint64_t id = 0;
        std::string_view text;
        for (Fields<schema::InternedString> entry(data.bytes()); entry.next();) {
            if (entry.tag() == schema::InternedString::Id) id = entry.number();
            if (entry.tag() == schema::InternedString::Text) text = entry.bytes();
        }
        interned_[{table, id}] = text;
    }
}

std::string_view Sequence::interned(schema::InternedData table, std::uint64_t id) const {
    const auto found = interned_.find({table, id});
    return found != interned_.end() ? std::string_view(found->second) : std::string_view();
}

void Sequence::set_defaults(std::string_view message) {
    for (Fields<schema::Defaults> defaults(message); defaults.next();) {
        if (defaults.tag() == schema::Defaults::ClockId) default_clock_ = defaults.number();
        if (defaults.tag() != schema::Defaults::TrackEvent) continue;
        for (Fields<schema::TrackEvent> event(defaults.bytes()); event.next();) {
            if (event.tag() == schema::TrackEvent::TrackUuid) default_track = event.number();
        }
    }
}

// Only the first snapshot of a system clock counts, so that no later one moves events past each other.
void Sequence::add_snapshot(std::string_view message, ClockOffsets& offsets) {
    std::map<std::uint64_t, std::pair<Clock, Ns>> readings;
    for (Fields<schema::ClockSnapshot> snapshot(message); snapshot.next();) {
        if (snapshot.tag() != schema::ClockSnapshot::Clocks) continue;
        std::uint64_t id = 0;
        Clock clock;
        for (Fields<schema::Clock> field(snapshot.bytes()); field.next();) {
            if (field.tag() == schema::Clock::Id) id = field.number();
            if (field.tag() == schema::Clock::Timestamp) clock.last = field.number();
            if (field.tag() == schema::Clock::IsIncremental) clock.is_incremental = field.number() != 0;
            if (field.tag() == schema::Clock::UnitNs) clock.unit_ns = std::max<std::uint64_t>(1, field.number());
        }
        if (const auto time_ns = in_range(clock.last, clock.unit_ns)) readings[id] = {clock, *time_ns};
    }
    if (readings.empty()) return;
    const auto boot = readings.find(schema::kBootClock);
    const auto& [base, base_reading] = boot != readings.end() ? *boot : *readings.begin();
    for (auto [id, reading] : readings) {
        reading.first.base_clock = base;
        reading.first.offset_ns = base_reading.second - reading.second;
        if (id >= schema::kFirstSequenceClock) clocks_[id] = reading.first;
        if (base == schema::kBootClock) offsets.try_emplace(id, reading.first.offset_ns);
    }
}

std::optional<Ns> Sequence::time_ns(std::uint64_t stamp, std::optional<std::uint64_t> clock_id,
                                    const ClockOffsets& offsets) {
    constexpr std::uint64_t kFirstGlobalClock = 128;
    const std::uint64_t id = clock_id.value_or(default_clock_);
    const auto own = clocks_.find(id);
    if (own == clocks_.end() && id >= schema::kFirstSequenceClock && id < kFirstGlobalClock) return std::nullopt;
    Clock system{.base_clock = id};
    Clock& clock = own != clocks_.end() ? own->second : system;
    if (clock.is_incremental) stamp = clock.last += stamp;
    const std::optional<Ns> time_ns = in_range(stamp, clock.unit_ns);
    if (!time_ns || std::abs(*time_ns + clock.offset_ns) > kMaxTimeNs) return std::nullopt;
    const auto to_boot = offsets.find(clock.base_clock);
    const Ns result_ns = *time_ns + clock.offset_ns + (to_boot != offsets.end() ? to_boot->second : 0);
    return std::abs(result_ns) <= kMaxTimeNs ? std::optional(result_ns) : std::nullopt;
}

}  // namespace taskscope::import::perfetto
