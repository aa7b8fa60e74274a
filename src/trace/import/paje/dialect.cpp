#include "trace/import/paje/dialect.hpp"

#include "trace/import/common/words.hpp"

namespace taskscope::import::paje {
namespace {

bool has_type(const Registry<Type>& types, std::string_view alias, std::string_view name) {
    const Type* type = types.find(alias);
    return type != nullptr && type->name == name;
}

// Older versions do not sign their files, but have their own order of definitions and names of types.
bool from_simgrid(const EventReader& events, const Registry<Type>& types) {
    if (contains(events.preamble(), "SimGrid")) return true;
    const bool platform = types.find("HOST") != nullptr || types.find("L1") != nullptr || types.find("MPI") != nullptr;
    return platform && events.verb_numbered("0") == Verb::DefineContainerType &&
           events.verb_numbered("1") == Verb::DefineVariableType;
}

}  // namespace

void Dialect::start_process(Container& container, std::optional<int> rank) {
    // Containers that belong to no process, such as a simulated network, are counted with the first.
    const bool first = !std::exchange(first_process_taken_, true);
    container.process = first || rank ? &draft_.process_with_rank(rank) : &draft_.add_process();
}

Lane& Dialect::add_lane(Container& container, std::string name) {
    Lane& lane = draft_.add_lane(*container.process, std::move(name));
    lane.lifetime.begin_ns = container.lifetime.begin_ns;
    if (container.lane == nullptr) container.lane = &lane;
    if (const auto early = ends_without_lane_.extract(&container)) {
        for (const auto& [link, end] : early.mapped()) (draft_.links[link].*end).lane = lane.index;
    }
    return lane;
}

void Dialect::created(Container& container, const Event& /*event*/) {
    const std::string& type = container.type->name;
    const bool ranked = container.name.starts_with("rank") || container.name.starts_with("P#");
    const auto rank = ranked ? trailing_number(container.name) : std::nullopt;
    if (rank && *rank <= INT32_MAX && (type == "MPI" || type == "Process" || type == "PROCESS"))
        start_process(container, static_cast<int>(*rank));
}

Lane* Dialect::lane_for(Container& container, const Type& type) {
    return &add_lane(container,
                     container.lane == nullptr ? container.name : fmt::format("{} ({})", container.name, type.name));
}

std::optional<Meaning> Dialect::meaning_of(StateStack& /*stack*/, NameId value, const Event& /*event*/) {
    return Meaning{value};
}

std::string Dialect::counter_name(const Container& container, const Type& type) {
    return fmt::format("{}: {}", container.name, type.name);
}

void Dialect::read_link_fields(const Type& /*type*/, const Event& event, LinkHalf& half) {
    half.bytes = parse_number<std::uint64_t>(event.extra("Size").value_or("")).value_or(0);
    half.tag = parse_number<std::int64_t>(event.extra("Tag").value_or("")).value_or(0);
}

void Dialect::add_link(const Type& /*type*/, const LinkHalf& start, const LinkHalf& end) {
    const auto end_of = [&](const LinkHalf& half, LinkEnd Link::*which) {
        const Lane* lane = half.container->lane;
        if (lane == nullptr) ends_without_lane_[half.container].emplace_back(draft_.links.size(), which);
        return LinkEnd{half.time_ns, half.container->process->index, lane != nullptr ? lane->index : LinkEnd::kNowhere};
    };
    draft_.links.push_back({end_of(start, &Link::from), end_of(end, &Link::to), std::max(start.bytes, end.bytes),
                            start.tag != 0 ? start.tag : end.tag});
}

void Dialect::add_transfer(const LinkHalf& start, const LinkHalf& end) {
    const auto node = [](const LinkHalf& half) { return trailing_number(half.container->alias).value_or(0); };
    ProcessDraft& process = *start.container->process;
    process.see(end.time_ns);
    process.transfers.push_back(
        {{start.time_ns, std::max(start.time_ns, end.time_ns)}, {}, node(start), node(end), start.bytes});
}

std::unique_ptr<Dialect> recognise_dialect(Draft& draft, const EventReader& events, const Registry<Type>& types,
                                           bool tasks_known) {
    draft.messages_observed = true;
    if (!tasks_known) draft.unobserved.edges = "a Paje trace holds no dependencies";
    const bool of_starpu = has_type(types, "Mn", "Memory Node");
    if (draft.recognise_own_export(events.preamble())) {
        // An export for StarVZ has StarPU's form, whatever the runtime was.
        std::unique_ptr<Dialect> own = of_starpu ? starpu_dialect(draft, types, tasks_known) : own_dialect(draft);
        draft.runtime.reset();
        own->time_unit = draft.time_unit_or(unit::kMilliseconds);
        return own;
    }
    std::string& producer = draft.source.producer;
    std::unique_ptr<Dialect> dialect;
    if (of_starpu) {
        producer = "StarPU";
        dialect = starpu_dialect(draft, types, tasks_known);
    } else {
        if (from_simgrid(events, types)) producer = "SimGrid";
        if (types.find("root_ct") != nullptr && types.find("machine_ct") != nullptr) producer = "Batsim";
        if (types.find("CT_Process") != nullptr && types.find("CT_Thread") != nullptr) producer = "EZTrace";
        draft.unobserved.transfers = "this Paje trace does not tell transfers from other links";
        const bool counts_tasks = producer == "EZTrace" && types.find("STasks") != nullptr;
        dialect = counts_tasks ? plasma_dialect(draft) : std::make_unique<Dialect>(draft);
    }
    const int usual = producer == "StarPU" || producer == "EZTrace" ? unit::kMilliseconds : unit::kSeconds;
    dialect->time_unit = draft.time_unit_or(usual);
    if (draft.time_unit_given() || tasks_known) return dialect;
    draft.source.warnings.push_back(
        producer.empty()
            ? "Paje states no time unit, and the producer is unknown: seconds are assumed; if that is wrong, give "
              "--time-unit"
            : fmt::format("Paje states no time unit: {} are assumed, as {} writes them (see --time-unit)",
                          name_of_unit(usual), producer));
    return dialect;
}

}  // namespace taskscope::import::paje
