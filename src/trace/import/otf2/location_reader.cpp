#include "trace/import/otf2/location_reader.hpp"

namespace taskscope::import::otf2 {
namespace {

bool is_mpi(const RegionUse& use) { return use.role == Role::Mpi || use.role == Role::MpiSetup; }
bool concerns_threads(const RegionUse& use) { return use.role >= Role::TaskBody; }

}  // namespace

LocationReader::LocationReader(Reading& reading, ProcessReading& process, std::string path, Lane& lane,
                               std::string counter_prefix)
    : counts(reading.counts),
      mpi(reading.definitions, process.draft.description.rank, lane),
      reading_(reading),
      definitions_(reading.definitions),
      draft_(reading.draft),
      process_(process.draft),
      shared_(process),
      path_(std::move(path)),
      lane_(lane),
      counter_prefix_(std::move(counter_prefix)) {}

void LocationReader::note(AnomalyKind kind, std::string_view what) {
    draft_.note(kind, what, [&] { return place(); });
}

void LocationReader::move_to(OTF2_TimeStamp ticks, std::uint64_t position, OTF2_AttributeList* attributes) {
    constexpr Ns kHourNs = 3'600'000'000'000;
    position_ = position;
    attributes_ = attributes;
    Ns time_ns = definitions_.time_ns(ticks);
    if (ticks == 0 && time_ns < -kHourNs) {
        note(AnomalyKind::Repaired, "events with a time of 0, long before the trace begins; moved to its begin");
        time_ns = std::max<Ns>(now_ns, 0);
    }
    if (time_ns < now_ns)
        note(AnomalyKind::BackwardStep, "events whose time is before the previous; moved to that time");
    if (now_ns == kNoTime) first_ns_ = time_ns;
    now_ns = std::max(now_ns, time_ns);
    process_.see(now_ns);
}

RegionUse LocationReader::use_of(OTF2_RegionRef region) {
    if (const RegionUse* known = find(reading_.regions, region)) return *known;
    note(AnomalyKind::Repaired, "events of regions that have no definition");
    return {};
}

// The bodies of tasks are not regions: a task may be switched away inside them.
void LocationReader::enter(OTF2_RegionRef region) {
    ++counts.enters;
    const RegionUse use = use_of(region);
    if (concerns_threads(use)) add({.kind = ThreadEvent::Kind::Enter, .role = use.role, .name = use.name});
    if (use.role == Role::TaskBody && !own()) return;
    if (open_.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
    Frame frame{use, now_ns, position_};
    if (use.role == Role::TaskBody || use.role == Role::Activity) {
        if (use.role == Role::TaskBody) frame.task = last_task_ = begin_own_task(use.name);
        shared_.own_waits.begin_slice(lane_, now_ns, frame.task, use.name, facts());
    } else if (use.role == Role::Transfer) {
        const Facts given = facts();
        frame.row = process_.transfers.size();
        process_.transfers.push_back({{now_ns, now_ns},
                                      {},
                                      static_cast<std::uint32_t>(given.number("from").value_or(0)),
                                      static_cast<std::uint32_t>(given.number("to").value_or(0)),
                                      static_cast<std::uint64_t>(given.number("bytes").value_or(0))});
    } else {
        frame.row = lane_.regions.size();
        lane_.regions.push_back({{now_ns, now_ns}, use.name});
    }
    if (is_mpi(use) && mpi_depth_++ == 0) mpi.enter_call(now_ns, use.name);
    open_.push_back(frame);
}

void LocationReader::leave(OTF2_RegionRef region) {
    ++counts.leaves;
    const RegionUse use = use_of(region);
    if (use.role == Role::TaskBody && !own()) return add({.kind = ThreadEvent::Kind::Leave, .role = use.role});
    // One name may have several ids.
    const auto match =
        std::find_if(open_.rbegin(), open_.rend(), [&](const Frame& f) { return f.use.name == use.name; });
    if (match == open_.rend() && use.role == Role::TaskWait)
        return add({.kind = ThreadEvent::Kind::Leave, .role = use.role});
    if (match == open_.rend()) return note(AnomalyKind::NeverBegun, "leaves that match no enter; ignored");
    for (auto above = match - open_.rbegin(); above > 0; --above)
        close_unended("regions that are never left; they end with the region around them");
    close();
}

void LocationReader::close() {
    const Frame frame = open_.back();
    open_.pop_back();
    const Interval interval{frame.begin_ns, now_ns};
    switch (frame.use.role) {
        case Role::TaskBody: process_.add_run(lane_, frame.task, interval); [[fallthrough]];
        case Role::Activity: return shared_.own_waits.end_slice(lane_, now_ns);
        case Role::Transfer: process_.transfers[frame.row].interval = interval; return;
        default: lane_.regions[frame.row].interval = interval;
    }
    if (concerns_threads(frame.use)) add({.kind = ThreadEvent::Kind::Leave, .role = frame.use.role});
    if (is_mpi(frame.use) && --mpi_depth_ == 0)
        mpi.leave_call(now_ns, frame.use.role == Role::Mpi ? StateKind::Communicating : StateKind::Joining);
}

void LocationReader::close_unended(std::string_view what) {
    draft_.note(AnomalyKind::NeverEnded, what,
                [&] { return fmt::format("{}, event {}", path_, open_.back().position); });
    close();
}

OTF2_RegionRef LocationReader::region_of(OTF2_CallingContextRef context) const {
    const OTF2_RegionRef* region = find(definitions_.context_regions, context);
    return region != nullptr ? *region : OTF2_UNDEFINED_REGION;
}

void LocationReader::add(ThreadEvent event) {
    using enum ThreadEvent::Kind;
    if (own()) {
        if (event.kind == CompleteTask && last_task_) process_.task(last_task_).finished = true;
        return;
    }
    if (reading_.producer == Producer::Eztrace) {
        // It writes the current thread where the creating one belongs, and a team's events only where that starts.
        event.creator = 0;
        if (event.kind == TeamBegin || event.kind == TeamEnd) return;
    }
    event.time_ns = now_ns;
    event.lane = lane_.index;
    shared_.thread_events.push_back(event);
}

void LocationReader::add_parameter(OTF2_ParameterRef parameter, std::uint64_t value) {
    const OTF2_StringRef* name = find(definitions_.parameter_names, parameter);
    if (!own()) return note(AnomalyKind::Unread, "parameters of regions");
    if (last_task_ && name != nullptr)
        reading_.own_tasks.add_edge(value, {process_.index, last_task_}, definitions_.text(*name) == "ends after");
}

void LocationReader::add_metrics(OTF2_MetricRef metric, std::size_t count, const OTF2_Type* types,
                                 const OTF2_MetricValue* values) {
    ++counts.metrics;
    const std::vector<Counter>& counters = counters_of(metric);
    if (counters.size() < count) note(AnomalyKind::Repaired, "metrics without a definition; ignored");
    for (std::size_t i = 0; i < std::min(count, counters.size()); ++i) {
        double value = types[i] == OTF2_TYPE_INT64 ? static_cast<double>(values[i].signed_int)
                                                   : static_cast<double>(values[i].unsigned_int);
        if (types[i] == OTF2_TYPE_DOUBLE) value = values[i].floating_point;
        if (counters[i].name) process_.add_sample(counters[i].name, now_ns, value * counters[i].factor);
        if (counters[i].total_of && types[i] != OTF2_TYPE_DOUBLE)
            add({.kind = ThreadEvent::Kind::Count, .name = counters[i].total_of, .number = values[i].unsigned_int});
    }
}

const std::vector<LocationReader::Counter>& LocationReader::counters_of(OTF2_MetricRef metric) {
    if (const std::vector<Counter>* known = find(counters_, metric)) return *known;
    std::vector<Counter>& counters = counters_[metric];
    const OTF2_MetricRef* instance_of = find(definitions_.metric_instances, metric);
    const auto* members = find(definitions_.metric_classes, instance_of != nullptr ? *instance_of : metric);
    if (members == nullptr) return counters;
    for (const OTF2_MetricMemberRef id : *members) {
        const Definitions::MetricMember* member = find(definitions_.metric_members, id);
        if (member == nullptr) break;
        const std::string& name = definitions_.text(member->name);
        const bool derived = own() && is_derived_counter(name);
        const bool is_shared_out = member->accumulates && reading_.has_task_regions && member->factor == 1;
        counters.push_back({derived ? NameId() : draft_.name(counter_prefix_ + name),
                            is_shared_out ? draft_.name(name) : NameId(), member->factor});
    }
    return counters;
}

void LocationReader::begin_one_sided(OTF2_RmaWinRef window, std::uint32_t target, std::uint64_t bytes, std::uint64_t id,
                                     bool fetches) {
    const OTF2_CommRef* communicator = find(definitions_.windows, window);
    const auto other =
        reading_.process_of_rank.find(communicator != nullptr ? mpi.world_rank(*communicator, target) : kNoRank);
    if (other == reading_.process_of_rank.end())
        return note(AnomalyKind::Unread, "one-sided transfers that reach no rank");
    const LinkEnd here{now_ns, process_.index, lane_.index};
    const LinkEnd there{now_ns, other->second};
    open_one_sided_[id] = draft_.links.size();
    draft_.links.push_back({fetches ? there : here, fetches ? here : there, bytes});
}

void LocationReader::end_one_sided(std::uint64_t id) {
    if (const std::size_t* row = find(open_one_sided_, id)) draft_.links[*row].to.time_ns = now_ns;
    open_one_sided_.erase(id);
}

bool LocationReader::take_own_message(bool sends, const MpiTracker::Envelope& envelope) {
    if (!own()) return false;
    Facts given = facts();
    given.add("tag", std::int64_t{static_cast<std::int32_t>(envelope.tag)});
    given.add("bytes", envelope.bytes);
    return shared_.own_waits.add_message_end(sends, given);
}

bool LocationReader::take_own_collective() {
    if (own()) shared_.own_waits.add_collective(facts());
    return own();
}

void LocationReader::switch_measurement(bool on) {
    if (!on) {
        if (off_since_ns_ == kNoTime) off_since_ns_ = now_ns;
    } else if (off_since_ns_ != kNoTime) {
        note(AnomalyKind::Gap, "pauses of the recording");
        lane_.states.push_back({{std::exchange(off_since_ns_, kNoTime), now_ns}, StateKind::Unknown});
    }
}

void LocationReader::set_program(OTF2_StringRef name, std::span<const OTF2_StringRef> arguments) {
    std::string& command = process_.description.command;
    command = definitions_.text(name);
    for (const OTF2_StringRef argument : arguments) command += " " + definitions_.text(argument);
}

void LocationReader::finish() {
    if (now_ns == kNoTime) return;
    switch_measurement(true);
    // A task that is still running stays unfinished, whatever is closed around it.
    add({.kind = ThreadEvent::Kind::Last});
    while (!open_.empty()) close_unended("regions that are never left; they end with their location's last event");
    if (!own()) lane_.lifetime = {first_ns_, now_ns};
    draft_.note(
        AnomalyKind::NeverEnded, "receives that are posted and never completed", [&] { return path_; },
        mpi.open_receives());
}

template <typename Visit>
void LocationReader::for_each_attribute(Visit visit) const {
    for (std::uint32_t i = 0, count = OTF2_AttributeList_GetNumberOfElements(attributes_); i < count; ++i) {
        OTF2_AttributeRef attribute = 0;
        OTF2_Type type = OTF2_TYPE_NONE;
        OTF2_AttributeValue raw{};
        OTF2_AttributeList_GetAttributeByIndex(attributes_, i, &attribute, &type, &raw);
        const OTF2_StringRef* name = find(definitions_.attribute_names, attribute);
        const std::optional<FieldValue> value = definitions_.value_of(type, raw);
        if (name != nullptr && value) visit(std::string_view(definitions_.text(*name)), *value);
    }
}

Facts LocationReader::facts() const {
    Facts all;
    for_each_attribute([&](std::string_view name, const FieldValue& value) { all.add(name, value); });
    return all;
}

TaskId LocationReader::begin_own_task(NameId kernel) {
    constexpr std::string_view kFieldPrefix = "field ";
    const TaskId task =
        reading_.own_tasks.task(process_, static_cast<std::uint64_t>(facts().number("task").value_or(0)), kernel);
    std::vector<std::string_view> names;
    std::vector<FieldValue> values;
    for_each_attribute([&](std::string_view name, const FieldValue& value) {
        if (name.starts_with(kFieldPrefix)) {
            names.push_back(name.substr(kFieldPrefix.size()));
            values.push_back(value);
        } else if (const auto number = whole_number(value)) {
            set_task_detail(process_, task, name, *number);
        }
    });
    process_.set_fields(task, names, values);
    return task;
}

}  // namespace taskscope::import::otf2
