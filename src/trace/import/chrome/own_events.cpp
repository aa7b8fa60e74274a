#include "trace/import/chrome/own_events.hpp"

#include "trace/import/common/own_export.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

template <typename Number>
Number number_of(const Event& event, std::string_view name) {
    return parse_number<Number>(event.argument(name)).value_or(0);
}

Facts facts_of(const Event& event) {
    Facts facts;
    for (const Argument& argument : event.arguments) {
        if (argument.parent.empty()) facts.add(argument.name, argument.value);
    }
    return facts;
}

}  // namespace

OwnWaits& OwnEvents::waits_of(Group& group) {
    ProcessDraft& process = process_of(group);
    return waits_.try_emplace(process.index, draft_, process).first->second;
}

ProcessDraft& OwnEvents::process_of(Group& group) {
    if (group.process == nullptr) group.process = &draft_.add_process();
    return *group.process;
}

void OwnEvents::describe_process(const Event& event, Group& group) {
    Process& description = process_of(group).description;
    description.rank = parse_number<int>(event.argument("rank"));
    description.host = event.argument("host");
    description.command = event.argument("command");
    waits_of(group).describe_process(facts_of(event));
}

void OwnEvents::describe_thread(const Event& event, Track& track) {
    const auto owner = track.group->tracks.find(event.argument("regions_of"));
    if (owner != track.group->tracks.end() && owner->second != &track && owner->second->regions_of == nullptr)
        track.regions_of = owner->second;
    const bool is_worker = !event.argument("worker_kind").empty();
    if ((!is_worker && event.argument("thread").empty()) || track.lane != nullptr) return;
    track.lane = &draft_.add_lane(process_of(*track.group), track.name);
    if (is_worker) {
        track.lane->worker = {.id = number_of<std::uint32_t>(event, "worker_id"),
                              .kind = std::string(event.argument("worker_kind")),
                              .memory_node = number_of<std::uint32_t>(event, "memory_node")};
    }
    waits_of(*track.group).describe_thread(*track.lane, facts_of(event));
}

bool OwnEvents::take_slice(const Event& event, Track& track, const Interval& interval) {
    const std::string_view category = event[Member::Category];
    ProcessDraft& process = process_of(*track.group);
    const TaskId task = category == "task" ? describe_task(event, process) : TaskId();
    if (category == "transfer") {
        process.transfers.push_back({interval,
                                     {},
                                     number_of<std::uint32_t>(event, "from"),
                                     number_of<std::uint32_t>(event, "to"),
                                     number_of<std::uint64_t>(event, "bytes")});
    }
    if ((task || category == "activity") && track.lane != nullptr) {
        OwnWaits& waits = waits_of(*track.group);
        waits.begin_slice(*track.lane, interval.begin_ns, task, draft_.name(event[Member::Name]), facts_of(event));
        waits.end_slice(*track.lane, interval.end_ns);
    }
    if (const std::string_view id = event.argument("message"); category == "message" && !id.empty()) {
        messages_are_numbered_ = true;
        const bool sends = event[Member::Name] == "send";
        if (!waits_of(*track.group).add_message_end(sends, facts_of(event)))
            add_link_end(event, id, sends, {interval.begin_ns, process.index});
    }
    if (category == "collective") waits_of(*track.group).add_collective(facts_of(event));
    return category != "task" && category != "region";
}

TaskId OwnEvents::describe_task(const Event& event, ProcessDraft& process) {
    const auto key = parse_number<std::uint64_t>(event.argument("task"));
    if (!key) return {};
    std::uint64_t& first_key = first_keys_.try_emplace(process.index, *key).first->second;
    first_key = std::min(first_key, *key);
    const TaskId task = process.task_with(*key);
    std::vector<std::string_view> names;
    std::vector<FieldValue> values;
    for (const Argument& argument : event.arguments) {
        if (argument.parent == "fields") {
            names.push_back(argument.name);
            values.push_back(argument.is_string ? FieldValue(argument.value) : field_value_of(argument.value));
        } else if (argument.name == "starts_after" || argument.name == "ends_after") {
            for (std::string_view rest = argument.value, id; !(id = take_word(rest)).empty();)
                edges_.push_back({parse_number<std::uint64_t>(id).value_or(0),
                                  {process.index, task},
                                  argument.name == "ends_after"});
        } else if (const auto value = parse_number<std::int64_t>(argument.value)) {
            set_task_detail(process, task, argument.name, *value);
        }
    }
    process.set_fields(task, names, values);
    return task;
}

void OwnEvents::add_message_flow(const Event& event, Group& group, Ns time_ns) {
    if (!messages_are_numbered_)
        add_link_end(event, event[Member::Id], event[Member::Phase] == "s", {time_ns, process_of(group).index});
}

void OwnEvents::add_link_end(const Event& event, std::string_view id, bool sends, const LinkEnd& end) {
    const auto [entry, is_first] = started_messages_.try_emplace(std::string(id));
    Link& link = entry.value();
    (sends ? link.from : link.to) = end;
    if (sends)
        link = {link.from, link.to, number_of<std::uint64_t>(event, "bytes"), number_of<std::int64_t>(event, "tag")};
    if (is_first) return;
    draft_.links.push_back(link);
    draft_.messages_observed = true;
    started_messages_.erase(entry);
}

// Each process's tasks have ids that follow one another.
void OwnEvents::finish() {
    std::map<std::uint64_t, std::uint32_t> process_from;
    for (const auto& [process, key] : first_keys_) process_from[key] = process;
    edges_.consume([&](const NamedEdge& edge) {
        const auto later = process_from.upper_bound(edge.predecessor);
        const std::uint32_t process = later != process_from.begin() ? std::prev(later)->second : edge.successor.process;
        if (const TaskId task = draft_.processes[process].find_task(edge.predecessor))
            draft_.add_edge({process, task}, edge.successor, edge.at_end);
    });
    for (auto& [process, waits] : waits_) waits.finish();
}

}  // namespace taskscope::import::chrome
