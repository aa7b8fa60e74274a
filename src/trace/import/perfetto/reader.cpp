#include "trace/import/perfetto/reader.hpp"

#include "trace/import/chrome/reader.hpp"
#include "trace/import/common/words.hpp"
#include "trace/import/perfetto/fields.hpp"
#include "trace/import/perfetto/track_events.hpp"

namespace taskscope::import::perfetto {
namespace {

namespace schema = perfetto_schema;

constexpr char kPacketTag = 0x0A;

// Takes bytes apart into the fields of the outermost message, which may be larger than memory.
template <typename Source>
class PacketStream {
public:
    explicit PacketStream(Source& source) : source_(source) {}

    // Nothing at the end, or where the bytes stop inside a packet.
    std::optional<std::string_view> next() {
        constexpr std::size_t kLongestHeader = 1 + protozero::max_varint_length;
        buffer(kLongestHeader);
        if (rest_.find_first_not_of('\0') == std::string_view::npos) return rest_ = {}, std::nullopt;
        if (rest_.front() != kPacketTag) throw protozero::exception();
        if (std::ranges::all_of(rest_.substr(1, kLongestHeader), [](char c) { return (c & 0x80) != 0; }) &&
            rest_.size() < kLongestHeader)
            return std::nullopt;
        const char* body = rest_.data() + 1;
        const std::uint64_t size = protozero::decode_varint(&body, rest_.data() + rest_.size());
        if (size > kMaxEventBytes) throw LimitExceeded{kMaxEventBytes, "bytes in a packet"};
        const auto header = static_cast<std::size_t>(body - rest_.data());
        if (!buffer(header + size)) return std::nullopt;
        const std::string_view packet = rest_.substr(header, size);
        rest_.remove_prefix(header + size);
        return packet;
    }

    bool is_cut_off() const { return !rest_.empty() || source_.cut_short(); }

private:
    bool buffer(std::size_t wanted) {
        constexpr std::size_t kStep = std::size_t{256} << 10;
        if (rest_.size() >= wanted) return true;
        std::size_t filled = rest_.size();
        bytes_.erase(0, filled > 0 ? static_cast<std::size_t>(rest_.data() - bytes_.data()) : 0);
        bytes_.resize(wanted + kStep);
        for (std::size_t added = 1; added > 0 && filled < wanted; filled += added)
            added = source_.read(std::span(bytes_).subspan(filled));
        rest_ = std::string_view(bytes_).substr(0, filled);
        return filled >= wanted;
    }

    Source& source_;
    std::string bytes_;
    std::string_view rest_;
};

// Empty for those that only describe the recording.
std::string kind_of_packet(std::uint32_t field) {
    constexpr std::uint32_t kOfTheRecording[] = {2,  5,  33, 34, 35, 36, 45, 46, 47, 48,  51,
                                                 61, 64, 67, 69, 72, 78, 82, 89, 90, 124, 126};
    constexpr std::pair<std::uint32_t, std::string_view> kKnown[] = {
        {1, "the kernel's events"}, {7, "system statistics"}, {9, "process statistics"}, {37, "heap profiles"},
        {39, "Android's log"},      {52, "GPU counters"},     {53, "GPU render stages"}, {54, "stack samples"},
        {66, "stack samples"},      {135, "stack samples"}};
    if (std::ranges::count(kOfTheRecording, field) > 0) return "";
    for (const auto& [number, name] : kKnown) {
        if (number == field) return fmt::format("packets of {}", name);
    }
    constexpr std::uint32_t kLargestListed = 200;
    return field <= kLargestListed ? fmt::format("packets with field {}", field) : "packets of extensions";
}

class PacketReader {
public:
    PacketReader(const std::string& path, Draft& draft, const chrome::EventSink& sink)
        : path_(path), draft_(draft), events_(draft, sink) {}

    // False if they stop inside a packet.
    template <typename Source>
    bool read(Source& source, bool unpacks) {
        PacketStream stream(source);
        while (const std::optional<std::string_view> packet = stream.next()) {
            events_.move_to_packet(++packets_);
            try {
                read_packet(*packet, unpacks);
            } catch (const protozero::exception&) {
                note(AnomalyKind::Repaired, "packets that are damaged; set aside");
            }
        }
        return !stream.is_cut_off();
    }

    void finish() {
        events_.finish();
        draft_.count("packets", packets_);
    }
    std::string place() const { return fmt::format("{}, packet {}", path_, packets_); }
    std::string next_place() const { return fmt::format("{}, packet {}", path_, packets_ + 1); }

private:
    struct Header {
        std::uint64_t sequence = 0;
        std::optional<std::uint64_t> stamp;
        std::optional<std::uint64_t> clock;
        bool clears_state = false;
        bool follows_loss = false;
    };

    void note(AnomalyKind kind, std::string_view what) {
        draft_.note(kind, what, [&] { return place(); });
    }

    static Header header_of(std::string_view packet) {
        using enum schema::Packet;
        Header header;
        for (Fields<schema::Packet> field(packet); field.next();) {
            if (field.tag() == SequenceId) header.sequence = field.number();
            if (field.tag() == Timestamp) header.stamp = field.number();
            if (field.tag() == ClockId) header.clock = field.number();
            if (field.tag() == SequenceFlags) header.clears_state |= (field.number() & schema::kStateCleared) != 0;
            if (field.tag() == StateCleared) header.clears_state |= field.number() != 0;
            if (field.tag() == PreviousDropped) header.follows_loss = field.number() != 0;
        }
        return header;
    }

    void read_packet(std::string_view packet, bool unpacks) {
        using enum schema::Packet;
        const Header header = header_of(packet);
        const auto [entry, is_new] = sequences_.try_emplace(header.sequence);
        if (sequences_.size() > kMaxThreads) throw LimitExceeded{kMaxThreads, "writers"};
        Sequence& sequence = entry->second;
        // Each writer's first packet claims a loss.
        if (header.follows_loss && !is_new) note(AnomalyKind::Gap, "places where the recorder dropped packets");
        if (header.clears_state) sequence = {};
        for (Fields<schema::Packet> field(packet); field.next();) {
            if (field.tag() == InternedData) sequence.add_interned(field.bytes());
            if (field.tag() == Defaults) sequence.set_defaults(field.bytes());
            if (field.tag() == ClockSnapshot) sequence.add_snapshot(field.bytes(), offsets_);
        }
        const std::optional<Ns> time_ns =
            header.stamp ? sequence.time_ns(*header.stamp, header.clock, offsets_) : std::nullopt;
        for (Fields<schema::Packet> field(packet); field.next();) {
            switch (field.tag()) {
                case TrackDescriptor: events_.describe_track(field.bytes()); break;
                case ProcessDescriptor: events_.describe_process(field.bytes()); break;
                case ThreadDescriptor: events_.describe_thread(field.bytes(), sequence); break;
                case TrackEvent:
                    if (!events_.add(field.bytes(), time_ns, sequence))
                        note(AnomalyKind::Repaired, "events without a usable time; set aside");
                    break;
                case DeflatedPackets:
                case ZstdPackets: unpack(field.tag(), field.bytes(), unpacks); break;
                case InternedData:
                case Defaults:
                case ClockSnapshot: break;
                default:
                    if (const std::string kind =
                            field.is_message() ? kind_of_packet(static_cast<std::uint32_t>(field.tag())) : "";
                        !kind.empty())
                        note(AnomalyKind::Unread, kind);
            }
        }
    }

    void unpack(schema::Packet method, std::string_view bytes, bool allowed) {
        if (!allowed) return note(AnomalyKind::Unread, "compressed packets within compressed packets");
        const auto source =
            unpacked(bytes, method == schema::Packet::ZstdPackets ? Packing::Zstd : Packing::Zlib, place());
        try {
            if (!read(*source, false)) note(AnomalyKind::Gap, "compressed packets that are cut off");
        } catch (const InputError&) {
            note(AnomalyKind::Gap, "compressed packets that are damaged");
        }
    }

    const std::string& path_;
    Draft& draft_;
    TrackEvents events_;
    std::map<std::uint64_t, Sequence> sequences_;
    ClockOffsets offsets_;
    std::uint64_t packets_ = 0;
};

}  // namespace

// Text may start with the same byte, a line feed, so the first packets must be whole messages.
bool recognises(std::string_view head) {
    constexpr int kEnough = 4;
    int packets = 0;
    try {
        for (Fields<schema::Trace> trace(head); packets < kEnough && trace.next(); ++packets) {
            if (trace.tag() != schema::Trace::Packet) return false;
            for (Fields<schema::Packet> field(trace.bytes()); field.next();) {
            }
        }
    } catch (const protozero::exception&) {
        const auto is_binary = [](char c) { return c >= 0 && c < '\t'; };
        return packets > 0 && std::ranges::any_of(head.substr(0, 256), is_binary);
    }
    return packets > 0;
}

void read(InputFile& file, Draft& draft) {
    chrome::collect(file.path(), draft, unit::kNanoseconds, [&](const chrome::EventSink& sink) {
        PacketReader reader(file.path(), draft, sink);
        try {
            read_within_limits(
                [&] {
                    if (!reader.read(file, true)) draft.unfinished = fmt::format("{} is cut off", reader.next_place());
                    reader.finish();
                },
                [&] { return reader.next_place(); });
        } catch (const protozero::exception&) {
            draft.unfinished = fmt::format("{} is damaged, and nothing after it can be found", reader.next_place());
        }
        return chrome::JobPlace();
    });
}

}  // namespace taskscope::import::perfetto
