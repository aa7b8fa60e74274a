#include "trace/import/chrome/reader.hpp"

#include "trace/import/chrome/gpu_events.hpp"
#include "trace/import/chrome/own_events.hpp"
#include "trace/import/common/own_export.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

std::uint64_t combined_hash(std::initializer_list<std::string_view> parts) {
    std::uint64_t hash = 0;
    for (const std::string_view part : parts) hash = MixedHash()(hash + TextHash()(part));
    return hash;
}

// Ids usually count up with time. Keys that keep their order spare the later passes a cache miss for each flow.
std::uint64_t flow_key(const Event& event) {
    const bool local = !event[Member::LocalId].empty();
    const std::string_view id = event[local ? Member::LocalId : Member::Id];
    const auto number = parse_number<std::uint64_t>(id);
    return combined_hash({event[Member::Category], local ? event[Member::Pid] : ""}) +
           (number ? *number : TextHash()(id));
}

// As Python writes them.
bool is_not_finite(std::string_view number) {
    return !number.empty() && !is_digit(number.back()) && (number == "NaN" || number.ends_with("Infinity"));
}

class Collector {
public:
    Collector(const std::string& path, Draft& draft, int time_unit)
        : draft_(draft), time_unit_(time_unit), timeline_{path}, own_(draft) {}

    void add(const Event& event) {
        if (entries_++ == 0 && draft_.source.producer == "taskscope") timeline_.producer = Producer::Taskscope;
        const char phase = event[Member::Phase].size() == 1 ? event[Member::Phase].front() : '\0';
        ++phase_counts_[static_cast<unsigned char>(phase)];
        if (phase == 'M') return add_metadata(event);
        if (phase == '\0' || event[Member::Time].empty())
            return report(AnomalyKind::Unread, "entries without a phase or a time", event);
        if (is_not_finite(event[Member::Time]) || is_not_finite(event[Member::Duration]))
            return report(AnomalyKind::Repaired, "events whose time is NaN or infinite; set aside", event);
        const Ns time_ns = time_of(event, Member::Time);
        timeline_.shows_posted_tasks =
            timeline_.shows_posted_tasks || contains(event[Member::Category], "toplevel.flow");
        for (const BoundFlow& flow : event.flows) add_flow_step(event, flow, time_ns, phase);
        switch (phase) {
            case 'X': return add_complete(event, time_ns);
            case 'B':
            case 'E': return add_mark(event, track_of(event), 0, time_ns, phase == 'B');
            case 'b':
            case 'S':
            case 'e':
            case 'F': return add_asynchronous(event, time_ns, phase);
            case 's':
            case 't':
            case 'f': return add_flow_point(event, time_ns, phase);
            case 'C': return add_counter(event, time_ns);
            default: return add_instant(event, time_ns, phase);
        }
    }

    void finish(const JobPlace& job) {
        timeline_.job = job;
        draft_.count("entries", entries_);
        draft_.count("threads with slices",
                     static_cast<std::uint64_t>(std::count_if(timeline_.tracks.begin(), timeline_.tracks.end(),
                                                              [](const Track& track) { return track.has_slices; })));
        for (std::size_t phase = 0; phase < phase_counts_.size(); ++phase) {
            if (phase_counts_[phase] == 0) continue;
            draft_.count(phase == 0 ? "entries without a phase" : fmt::format("events of phase {:c}", char(phase)),
                         phase_counts_[phase]);
        }
        pair_marks(timeline_, draft_);
        interpret(timeline_, draft_);
        own_.finish();
    }

private:
    bool own() const { return timeline_.producer == Producer::Taskscope; }
    void recognise(Producer producer) {
        if (timeline_.producer == Producer::Unknown) timeline_.producer = producer;
    }

    void report(AnomalyKind kind, std::string_view what, const Event& event) {
        draft_.note(kind, what, [&] { return timeline_.place_of(event.number); });
    }

    Ns time_of(const Event& event, Member member) const {
        const auto time_ns = parse_scaled(event[member], time_unit_);
        if (time_ns) return *time_ns;
        throw InputError("{}: {}", timeline_.place_of(event.number), why_no_time(event[member], time_unit_));
    }

    Group& group_of(const Event& event) {
        if (last_group_ != nullptr && last_group_->id == event[Member::Pid]) return *last_group_;
        last_group_ = find_or_add(groups_, event[Member::Pid], [&] {
            if (timeline_.groups.size() == kMaxProcesses) throw LimitExceeded{kMaxProcesses, "processes"};
            return &timeline_.groups.emplace_back(Group{std::string(event[Member::Pid])});
        });
        return *last_group_;
    }

    Track* add_track(Group& group, std::string_view id) {
        if (timeline_.tracks.size() == kMaxThreads) throw LimitExceeded{kMaxThreads, "threads"};
        return &timeline_.tracks.emplace_back(
            Track{&group, std::string(id), static_cast<std::uint32_t>(timeline_.tracks.size())});
    }

    Track& track_of(const Event& event) {
        Group& group = group_of(event);
        return *find_or_add(group.tracks, event[Member::Tid], [&] { return add_track(group, event[Member::Tid]); });
    }

    void see(Group& group, Ns time_ns) {
        extend(group.extent, time_ns);
        extend(timeline_.extent, time_ns);
    }

    void add_metadata(const Event& event) {
        const std::string_view name = event.argument("name");
        if (event[Member::Name] == "process_name") {
            group_of(event).name = name;
            if (own()) own_.describe_process(event, group_of(event));
        } else if (event[Member::Name] == "thread_name") {
            track_of(event).name = name;
            if (own()) own_.describe_thread(event, track_of(event));
            if (name == "CrBrowserMain" || name == "CrRendererMain") recognise(Producer::Browser);
        }
    }

    std::uint32_t keyed(std::uint64_t key) {
        if (timeline_.task_keys.size() == kMaxTasks) throw LimitExceeded{kMaxTasks, "tasks"};
        timeline_.task_keys.push_back(key);
        return note::kFirstKeyed + static_cast<std::uint32_t>(timeline_.task_keys.size() - 1);
    }

    // Whether the event itself says that it is a task.
    std::uint32_t note_for(const Event& event, Group& group) {
        const std::string_view category = event[Member::Category];
        if (category == "task") {
            const auto key = own() ? parse_number<std::uint64_t>(event.argument("task")) : std::nullopt;
            return key ? keyed(*key) : note::kTask;
        }
        if (category == "ChromeObserver") {
            recognise(Producer::Taskflow);
            return note::kTask;
        }
        if (category.starts_with("task::")) {
            recognise(Producer::Ray);
            return note::kTask;
        }
        if (event.arguments.empty()) return note::kRegion;
        if (category == "Op" && !event.argument("op").empty()) {
            recognise(Producer::TensorFlow);
            // That group repeats the operations of the GPU's streams.
            return contains(group.name, "/stream:all") ? note::kRegion : keyed(timeline_.dataflow.add(event));
        }
        if (!event.argument("BeginNs").empty()) {
            recognise(Producer::Rocprofiler);
            return event.argument("queue-id").empty() ? note::kRegion : note::kTask;
        }
        const auto guid = parse_number<std::uint64_t>(event.argument("GUID"));
        if (!guid || event.argument("Parent GUID").empty()) return note::kRegion;
        recognise(Producer::Apex);
        if (event.argument("Implicit Parent") == "true" || event[Member::Name] == "APEX MAIN") return note::kRegion;
        for (const Argument& argument : event.arguments) {
            if (argument.name == "Parent GUID")
                group.parents.push_back({*guid, parse_number<std::uint64_t>(argument.value).value_or(0)});
        }
        return keyed(*guid);
    }

    void add_complete(const Event& event, Ns time_ns) {
        Track& track = track_of(event);
        track.has_slices = true;
        if (event[Member::Name].starts_with("Total ") && !event.argument("avg ms").empty()) {
            recognise(Producer::Clang);
            return report(AnomalyKind::Ignored, "totals that Clang draws as slices", event);
        }
        if (event[Member::Category] == "Trace" && event[Member::Name].starts_with("PyTorch Profiler"))
            return report(AnomalyKind::Ignored, "spans of PyTorch's profiler, which reach beyond what it recorded",
                          event);
        const bool ends = !event[Member::Duration].empty();
        const Interval interval{time_ns, time_ns + (ends ? time_of(event, Member::Duration) : 0)};
        if (interval.end_ns > kMaxTimeNs)
            throw InputError("{}: {}", timeline_.place_of(event.number),
                             why_no_time(event[Member::Duration], time_unit_));
        if (interval.duration_ns() < 0)
            return report(AnomalyKind::EndBeforeBegin, "slices with a negative duration; ignored", event);
        if (!ends) report(AnomalyKind::NeverEnded, "complete events without a duration; counted as 0", event);
        if (!own() && take_gpu_slice(event, interval, track, timeline_, draft_)) return recognise(Producer::PyTorch);
        see(*track.group, interval.begin_ns);
        see(*track.group, interval.end_ns);
        if (own() && own_.take_slice(event, track, interval)) return;
        const NameId name = draft_.name(event[Member::Name]);
        track.slices.push_back({interval, name, note_for(event, *track.group)});
        if (!event[Member::BindId].empty()) add_bound_flow(event, track, name, time_ns);
    }

    void add_mark(const Event& event, Track& track, std::uint64_t key, Ns time_ns, bool begins) {
        track.has_slices = track.has_slices || (begins && !track.asynchronous);
        see(*track.group, time_ns);
        const NameId name = begins || !event[Member::Name].empty() ? draft_.name(event[Member::Name]) : NameId();
        const std::uint32_t note = begins && !track.asynchronous ? note_for(event, *track.group) : note::kRegion;
        track.marks.push_back({time_ns, key, name, note, static_cast<std::uint32_t>(event.number), begins});
        if (begins && !event[Member::BindId].empty()) add_bound_flow(event, track, name, time_ns);
    }

    void add_asynchronous(const Event& event, Ns time_ns, char phase) {
        Group& group = group_of(event);
        if (group.asynchronous == nullptr) {
            group.asynchronous = add_track(group, "asynchronous");
            group.asynchronous->asynchronous = true;
        }
        const bool legacy = phase == 'S' || phase == 'F';
        const std::uint64_t key = combined_hash(
            {event[Member::Category], event[Member::Id], event[Member::LocalId], legacy ? event[Member::Name] : ""});
        add_mark(event, *group.asynchronous, key, time_ns, phase == 'b' || phase == 'S');
    }

    void add_bound_flow(const Event& event, Track& track, NameId name, Ns time_ns) {
        const bool arrives = event[Member::FlowIn] == "true";
        const bool leaves = event[Member::FlowOut] == "true";
        if (!arrives && !leaves) return;
        timeline_.flow_points.push_back({combined_hash({event[Member::BindId]}), time_ns, &track, name,
                                         static_cast<std::uint32_t>(event.number),
                                         !leaves   ? 'f'
                                         : arrives ? 't'
                                                   : 's'});
    }

    void add_flow_step(const Event& event, const BoundFlow& flow, Ns time_ns, char phase) {
        const NameId slice = phase == 'B' || phase == 'X' ? draft_.name(event[Member::Name]) : NameId();
        timeline_.flow_points.push_back({flow.id, time_ns, &track_of(event), slice,
                                         static_cast<std::uint32_t>(event.number), flow.terminates ? 'e' : 't'});
    }

    void add_flow_point(const Event& event, Ns time_ns, char phase) {
        const std::string_view category = event[Member::Category];
        // PyTorch's join launches to kernels, as their correlations do, and operators to their gradients.
        if (category == "ac2g" || category == "async_gpu" || category == "fwdbwd") return recognise(Producer::PyTorch);
        Track& track = track_of(event);
        see(*track.group, time_ns);
        if (own() && category == "message") return own_.add_message_flow(event, *track.group, time_ns);
        FlowKind kind = own() && category == "end_dependency" ? FlowKind::EndDependency : FlowKind::Dependency;
        if (timeline_.producer == Producer::Rocprofiler) kind = FlowKind::Launch;
        timeline_.flow_points.push_back({flow_key(event),
                                         time_ns,
                                         &track,
                                         {},
                                         static_cast<std::uint32_t>(event.number),
                                         phase,
                                         phase == 'f' && event[Member::BindingPoint] != "e",
                                         kind});
    }

    void add_counter(const Event& event, Ns time_ns) {
        Group& group = group_of(event);
        see(group, time_ns);
        if (own() && is_derived_counter(event[Member::Name])) return;
        for (const Argument& series : event.arguments) {
            const auto value = parse_real(series.value);
            if (!value) continue;
            counter_name_ = event[Member::Name];
            if (!event[Member::Id].empty()) counter_name_.append(" ").append(event[Member::Id]);
            if (series.name != "value" && series.name != event[Member::Name])
                counter_name_.append(": ").append(series.name);
            group.samples.push_back({time_ns, draft_.name(counter_name_), *value});
        }
    }

    static std::string kind_of_instant(char phase) {
        if (contains("iInR", {&phase, 1})) return "instants";
        if (contains("NOD", {&phase, 1})) return "events of objects";
        if (contains("vV", {&phase, 1})) return "memory dumps";
        if (phase == 'P') return "samples";
        return std::isgraph(static_cast<unsigned char>(phase)) != 0 ? fmt::format("events of phase {}", phase)
                                                                    : "events of other phases";
    }

    void add_instant(const Event& event, Ns time_ns, char phase) {
        Group& group = group_of(event);
        // Time 0 often stands for no time at all.
        if (time_ns != 0 && timeline_.producer != Producer::PyTorch) see(group, time_ns);
        const auto guid = parse_number<std::uint64_t>(event.argument("GUID"));
        if (guid && event[Member::Name] == "Task Creation") {
            see(group, time_ns);
            return void(group.creations.push_back({*guid, time_ns}));
        }
        // These producers' instants are known to say nothing about the work.
        const bool understood = timeline_.producer == Producer::PyTorch || timeline_.producer == Producer::Apex;
        if (event.flows.empty())
            report(understood ? AnomalyKind::Ignored : AnomalyKind::Unread, kind_of_instant(phase), event);
    }

    Draft& draft_;
    int time_unit_;
    Timeline timeline_;
    OwnEvents own_;
    TextMap<Group*> groups_;
    Group* last_group_ = nullptr;
    std::string counter_name_;
    std::uint64_t entries_ = 0;
    std::array<std::uint64_t, 256> phase_counts_{};
};

}  // namespace

bool recognises(std::string_view head, bool strictly) {
    head = trimmed(head);
    if (!head.starts_with('{') && !head.starts_with('[')) return false;
    if (contains(head, "\"traceEvents\"") || (head.starts_with('[') && contains(head, "\"ph\""))) return true;
    const std::string_view rest = trimmed(head.substr(1));
    return !strictly &&
           (head.starts_with('{') || rest.empty() || rest == "]" || rest.starts_with('{') || rest.starts_with('['));
}

bool is_of_a_rank(std::string_view head) { return contains(head, "\"distributedInfo\""); }

void collect(const std::string& path, Draft& draft, int time_unit,
             const std::function<JobPlace(const EventSink&)>& produce) {
    Collector collector(path, draft, time_unit);
    const JobPlace job = produce([&](const Event& event) { collector.add(event); });
    read_within_limits([&] { collector.finish(job); }, [&] { return path; });
}

void read(InputFile& file, Draft& draft) {
    const bool plainly_a_trace = recognises(file.head(), true);
    collect(file.path(), draft, draft.time_unit_or(unit::kMicroseconds), [&](const EventSink& add) {
        bool any_event = false;
        bool any_entry = false;
        const JobPlace job = read_events(file, draft, [&](const Event& event) {
            any_entry = true;
            any_event = any_event || !event[Member::Phase].empty();
            add(event);
        });
        if (any_entry && !any_event && !plainly_a_trace)
            throw InputError("{} is not a trace: it is JSON, but no entry has a \"ph\"", file.path());
        return job;
    });
}

}  // namespace taskscope::import::chrome
