#include "trace/import/chrome/own_events.hpp"

#include "trace/import/common/own_export.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

template <typename Number>
Number number_of(const Event& event, std::string_view name) {
    return parse_number<Number>(event.argument(name)).value_or(0);
}

}  // namespace

ProcessDraft& OwnEvents::process_of(Group& group) {
    if (group.process == nullptr) group.process = &draft_.add_process();
    return *group.process;
}

void OwnEvents::describe_process(const Event& event, Group& group) {
    Process& description = process_of(group).description;
    description.rank = parse_number<int>(event.argument("rank"));
    description.host = event.argument("host");
    description.command = event.argument("command");
}

void OwnEvents::describe_thread(const Event& event, Track& track) {
    const auto owner = track.group->tracks.find(event.argument("regions_of"));
    if (owner != track.group->tracks.end() && owner->second != &track && owner->second->regions_of == nullptr)
        track.regions_of = owner->second;
    if (event.argument("worker_kind").empty() || track.lane != nullptr) return;
    track.lane = &draft_.add_lane(process_of(*track.group), track.name);
    track.lane->worker = {.id = number_of<std::uint32_t>(event, "worker_id"),
                          .kind = std::string(event.argument("worker_kind")),
                          .memory_node = number_of<std::uint32_t>(event, "memory_node")};
}

bool OwnEvents::take_slice(const Event& event, Track& track, const Interval& interval) {
    const std::string_view category = event[Member::Category];
    ProcessDraft& process = process_of(*track.group);
    if (category == "task") describe_task(event, process);
    if (category == "transfer") {
        process.transfers.push_back({interval,
                                     {},
                                     number_of<std::uint32_t>(event, "from"),
                                     number_of<std::uint32_t>(event, "to"),
                                     number_of<std::uint64_t>(event, "bytes")});
    }
    if (category == "activity" && track.lane != nullptr) {
        if (const auto state = state_of_activity(event[Member::Name])) track.lane->states.push_back({interval, *state});
    }
    return category == "transfer" || category == "activity" || category == "message";
}

void OwnEvents::describe_task(const Event& event, ProcessDraft& process) {
    const auto key = parse_number<std::uint64_t>(event.argument("task"));
    if (!key) return;
    const TaskId task = process.task_with(*key);
    std::vector<std::string_view> names;
    std::vector<FieldValue> values;
    for (const Argument& argument : event.arguments) {
        if (argument.parent == "fields") {
            names.push_back(argument.name);
            values.push_back(argument.is_string ? FieldValue(argument.value) : field_value_of(argument.value));
        } else if (const auto value = parse_number<std::int64_t>(argument.value)) {
            set_task_detail(process, task, argument.name, *value);
        }
    }
    process.set_fields(task, names, values);
}

void OwnEvents::add_message_end(const Event& event, Group& group, Ns time_ns) {
    const LinkEnd end{time_ns, process_of(group).index};
    if (event[Member::Phase] == "s") {
        started_messages_[std::string(event[Member::Id])] = {
            end, {}, number_of<std::uint64_t>(event, "bytes"), number_of<std::int64_t>(event, "tag")};
    } else if (const auto started = started_messages_.find(event[Member::Id]); started != started_messages_.end()) {
        draft_.links.push_back(started->second).to = end;
        draft_.messages_observed = true;
        started_messages_.erase(started);
    }
}

}  // namespace taskscope::import::chrome
