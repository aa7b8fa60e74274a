#include "trace/import/perfetto/track_events.hpp"

#include <fmt/format.h>

#include "trace/import/common/words.hpp"
#include "trace/import/perfetto/fields.hpp"

namespace taskscope::import::perfetto {

namespace schema = perfetto_schema;
using chrome::Member;

void TrackEvents::clear() {
    event_.members = {};
    event_.arguments.clear();
    event_.flows.clear();
    texts_.clear();
}

void TrackEvents::send_metadata(std::string_view kind, std::string_view name) {
    set(Member::Phase, "M");
    set(Member::Name, kind);
    event_.arguments.push_back({"", "name", name, true});
    if (!name.empty() || own()) sink_(event_);
}

void TrackEvents::describe_process(std::string_view message) {
    clear();
    std::string_view name;
    std::string_view program;
    for (Fields<schema::ProcessDescriptor> field(message); field.next();) {
        if (field.tag() == schema::ProcessDescriptor::Pid) set(Member::Pid, keep(std::to_string(field.integer())));
        if (field.tag() == schema::ProcessDescriptor::Name) name = field.bytes();
        if (field.tag() == schema::ProcessDescriptor::CommandLine && program.empty()) program = field.bytes();
    }
    send_metadata("process_name", name.empty() ? program : name);
}

void TrackEvents::describe_thread(std::string_view message, Sequence& sequence) {
    clear();
    std::string_view name;
    for (Fields<schema::ThreadDescriptor> field(message); field.next();) {
        if (field.tag() == schema::ThreadDescriptor::Pid) sequence.pid = std::to_string(field.integer());
        if (field.tag() == schema::ThreadDescriptor::Tid) sequence.tid = std::to_string(field.integer());
        if (field.tag() == schema::ThreadDescriptor::Name) name = field.bytes();
        if (field.tag() == schema::ThreadDescriptor::ReferenceTimeUs) sequence.thread_time_us = field.number();
    }
    set(Member::Pid, keep(sequence.pid));
    set(Member::Tid, keep(sequence.tid));
    send_metadata("thread_name", name);
}

void TrackEvents::describe_track(std::string_view message) {
    using enum schema::TrackDescriptor;
    std::uint64_t uuid = 0;
    for (Fields<schema::TrackDescriptor> field(message); field.next();) {
        if (field.tag() == Uuid) uuid = field.number();
    }
    if (tracks_.size() >= kMaxThreads) throw LimitExceeded{kMaxThreads, "tracks"};
    Track& track = tracks_[uuid];
    for (Fields<schema::TrackDescriptor> field(message); field.next();) {
        const schema::TrackDescriptor tag = field.tag();
        if (tag == Name || tag == StaticName) track.name = field.bytes();
        if (tag == ParentUuid) track.parent = field.number();
        if (tag == Process) {
            describe_process(field.bytes());
            track.pid = event_[Member::Pid];
            if (own()) track.name = event_.argument("name");
        } else if (tag == schema::TrackDescriptor::Thread) {
            Sequence thread;
            describe_thread(field.bytes(), thread);
            track.pid = thread.pid;
            track.tid = thread.tid;
            if (own()) track.name = event_.argument("name");
        } else if (tag == Counter) {
            for (Fields<schema::CounterDescriptor> counter(field.bytes()); counter.next();) {
                if (counter.tag() == schema::CounterDescriptor::Multiplier) track.multiplier = counter.integer();
                if (counter.tag() == schema::CounterDescriptor::IsIncremental)
                    track.is_incremental = counter.number() != 0;
            }
        }
    }
    if (event_.number == 1) draft_.recognise_own_export(track.name);
}

void TrackEvents::add_annotation(std::string_view message, const Sequence& sequence) {
    using enum schema::Annotation;
    chrome::Argument argument;
    for (Fields<schema::Annotation> field(message); field.next();) {
        argument.is_string |= field.tag() == Text || field.tag() == TextId;
        switch (field.tag()) {
            case NameId:
                argument.name = sequence.interned(schema::InternedData::AnnotationNames, field.number());
                break;
            case Name: argument.name = field.bytes(); break;
            case Bool: argument.value = field.number() != 0 ? "true" : "false"; break;
            case Unsigned: argument.value = keep(std::to_string(field.number())); break;
            case Signed: argument.value = keep(std::to_string(field.integer())); break;
            case Real: argument.value = keep(fmt::format("{:#}", field.real())); break;
            case Text: argument.value = field.bytes(); break;
            case TextId: argument.value = sequence.interned(schema::InternedData::AnnotationTexts, field.number());
        }
    }
    if (constexpr std::string_view kField = "field "; own() && argument.name.starts_with(kField))
        argument = {"fields", argument.name.substr(kField.size()), argument.value, argument.is_string};
    event_.arguments.push_back(argument);
}

void TrackEvents::add_legacy(std::string_view message, const Sequence& sequence) {
    using enum schema::LegacyEvent;
    for (Fields<schema::LegacyEvent> field(message); field.next();) {
        switch (field.tag()) {
            case NameId: set(Member::Name, sequence.interned(schema::InternedData::EventNames, field.number())); break;
            case Phase: set(Member::Phase, keep(std::string(1, static_cast<char>(field.number())))); break;
            case DurationUs: set(Member::Duration, keep(fmt::format("{}000", field.integer()))); break;
            case UnscopedId:
            case GlobalId: set(Member::Id, keep(std::to_string(field.number()))); break;
            case LocalId: set(Member::LocalId, keep(std::to_string(field.number()))); break;
            case BindId: set(Member::BindId, keep(std::to_string(field.number()))); break;
            case BindsToEnclosing: set(Member::BindingPoint, field.number() != 0 ? "e" : ""); break;
            case FlowDirection: {
                const std::uint64_t direction = field.number();
                set(Member::FlowIn, (direction & 1) != 0 ? "true" : "");
                set(Member::FlowOut, (direction & 2) != 0 ? "true" : "");
            }
        }
    }
}

TrackEvents::Parsed TrackEvents::parse(std::string_view message, Sequence& sequence) {
    using enum schema::TrackEvent;
    clear();
    Parsed parsed{.track = sequence.default_track};
    const auto add_category = [&](std::string_view name) {
        const std::string_view known = event_[Member::Category];
        constexpr std::size_t kLongestList = 1000;
        if (known.size() < kLongestList)
            set(Member::Category, known.empty() ? name : keep(fmt::format("{},{}", known, name)));
    };
    const auto goes_on = [&](std::uint64_t id) { event_.flows.push_back({id, false}); };
    const auto terminates = [&](std::uint64_t id) { event_.flows.push_back({id, true}); };
    for (Fields<schema::TrackEvent> field(message); field.next();) {
        switch (field.tag()) {
            case Type: parsed.type = field.integer(); break;
            case TrackUuid: parsed.track = field.number(); break;
            case TimeDeltaUs: parsed.time_us = sequence.thread_time_us += field.number(); break;
            case TimeUs: parsed.time_us = field.number(); break;
            case Name: set(Member::Name, field.bytes()); break;
            case NameId: set(Member::Name, sequence.interned(schema::InternedData::EventNames, field.number())); break;
            case Categories: add_category(field.bytes()); break;
            case CategoryIds:
                field.numbers([&](auto id) { add_category(sequence.interned(schema::InternedData::Categories, id)); });
                break;
            case Annotations: add_annotation(field.bytes(), sequence); break;
            case Legacy: add_legacy(field.bytes(), sequence); break;
            case CounterValue: parsed.value = static_cast<double>(field.integer()); break;
            case RealCounterValue: parsed.value = field.real(); break;
            case FlowIds: field.fixed_numbers(goes_on); break;
            case TerminatingFlowIds: field.fixed_numbers(terminates); break;
            case OldFlowIds: field.numbers(goes_on); break;
            case OldTerminatingFlowIds: field.numbers(terminates);
        }
    }
    return parsed;
}

// A track that is no thread is a row of the process that it lies in. One that is described late keeps its row.
void TrackEvents::place(std::uint64_t uuid) {
    const auto [row, added] = rows_.try_emplace(uuid);
    if (added) {
        if (rows_.size() > kMaxThreads) throw LimitExceeded{kMaxThreads, "tracks"};
        const Track* around = &tracks_[uuid];
        row->second.second = around->tid.empty() ? fmt::format("track {}", uuid) : around->tid;
        for (std::size_t depth = 0; around->pid.empty() && around->parent && depth < kMaxSyntaxDepth; ++depth)
            around = &tracks_[*around->parent];
        row->second.first = around->pid;
    }
    set(Member::Pid, row->second.first);
    set(Member::Tid, row->second.second);
}

// Our slices are in order, so each becomes one complete event; and a flow's id names its predecessor.
void TrackEvents::send_own(std::string_view message, const Parsed& parsed, Ns time_ns, Track& track,
                           Sequence& sequence) {
    if (parsed.type == schema::kSliceBegin) {
        if (track.open.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
        return void(track.open.emplace_back(message, time_ns));
    }
    std::pair<std::string, Ns> begin{"", time_ns};
    if (parsed.type == schema::kSliceEnd && !track.open.empty()) {
        begin = std::move(track.open.back());
        track.open.pop_back();
        parse(begin.first, sequence);
        place(parsed.track.value_or(0));
    }
    for (const chrome::BoundFlow& flow : std::exchange(event_.flows, {})) {
        if (flow.terminates && flow.id >> 32 != 0)
            event_.arguments.push_back({"", "starts_after", keep(std::to_string(flow.id >> 32)), true});
    }
    if (event_[Member::Category] == "about")
        return send_metadata(track.tid.empty() ? "process_name" : "thread_name", track.name);
    set(Member::Phase, "X");
    set(Member::Time, keep(std::to_string(begin.second)));
    set(Member::Duration, keep(std::to_string(time_ns - begin.second)));
    sink_(event_);
}

bool TrackEvents::add(std::string_view message, std::optional<Ns> time_ns, Sequence& sequence) {
    const Parsed parsed = parse(message, sequence);
    if (parsed.time_us && *parsed.time_us <= kMaxTimeNs / 1000) time_ns = static_cast<Ns>(*parsed.time_us * 1000);
    if (!time_ns) return false;
    if (parsed.track || sequence.tid.empty()) {
        place(parsed.track.value_or(0));
    } else {
        set(Member::Pid, sequence.pid);
        set(Member::Tid, sequence.tid);
    }
    Track& track = tracks_[parsed.track.value_or(0)];
    if (parsed.type == schema::kCounter) {
        track.total = (track.is_incremental ? track.total : 0) + parsed.value * static_cast<double>(track.multiplier);
        set(Member::Name, track.name);
        event_.arguments = {{"", "value", keep(fmt::format("{}", track.total))}};
    } else if (own()) {
        send_own(message, parsed, *time_ns, track, sequence);
        return true;
    }
    constexpr std::string_view kPhases[] = {"", "B", "E", "i", "C"};
    if (parsed.type > 0 && parsed.type < std::ssize(kPhases)) set(Member::Phase, kPhases[parsed.type]);
    // An end closes the innermost slice, whatever it is called.
    if (parsed.type == schema::kSliceEnd) set(Member::Name, "");
    set(Member::Time, keep(std::to_string(*time_ns)));
    sink_(event_);
    return true;
}

void TrackEvents::finish() {
    for (const auto& [uuid, row] : rows_) {
        const Track& track = tracks_[uuid];
        if (own() || track.name.empty()) continue;
        clear();
        place(uuid);
        send_metadata("thread_name", track.name);
    }
}

}  // namespace taskscope::import::perfetto
