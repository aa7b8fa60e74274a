#include "trace/import/otf2/reader.hpp"

#include <set>

#include "base/progress.hpp"
#include "trace/import/otf2/location_reader.hpp"

namespace taskscope::import::otf2 {
namespace {

class ArchiveReader {
public:
    ArchiveReader(const std::string& anchor_path, Draft& draft)
        : path_(anchor_path), draft_(draft), archive_(anchor_path), definitions_(read_definitions(archive_)) {}

    void read() {
        recognise_producer();
        classify_regions();
        for (const auto& [location, definition] : definitions_.locations) {
            process_of(definition);
            OTF2_Reader_SelectLocation(archive_.reader(), location);
        }
        assign_ranks();
        OTF2_Reader_OpenDefFiles(archive_.reader());
        OTF2_Reader_OpenEvtFiles(archive_.reader());
        read_locations();
        if (!definitions_.locations.empty() && draft_.unreadable_files.size() == definitions_.locations.size())
            throw InputError("{}", draft_.unreadable_files.front());
        for (auto& [group, process] : processes_) finish_process(process);
        reading_.own_tasks.resolve_edges(draft_);
        report();
    }

private:
    bool own() const { return reading_.producer == Producer::Taskscope; }

    void recognise_producer() {
        draft_.source.producer = archive_.creator();
        if (draft_.recognise_own_export(archive_.creator())) reading_.producer = Producer::Taskscope;
        for (const auto& [id, region] : definitions_.regions) {
            if (own() || definitions_.text(region.name) != "EZTrace finalize") continue;
            reading_.producer = Producer::Eztrace;
            draft_.source.producer = "EZTrace";
        }
    }

    RegionUse::Kind kind_of(const Definitions::Region& region) const {
        using enum RegionUse::Kind;
        const std::string& name = definitions_.text(region.name);
        if (region.role == OTF2_REGION_ROLE_TASK || region.role == OTF2_REGION_ROLE_TASK_UNTIED) return TaskBody;
        if (own() && region.role == OTF2_REGION_ROLE_DATA_TRANSFER) return Transfer;
        if (own()) return region.role == OTF2_REGION_ROLE_ARTIFICIAL ? Activity : Plain;
        if (reading_.producer == Producer::Eztrace && name == "OpenMP task") return TaskBody;
        if (region.role == OTF2_REGION_ROLE_TASK_WAIT || name == "OpenMP taskwait") return TaskWait;
        if (name == "MPI_Init" || name == "MPI_Init_thread" || name == "MPI_Finalize") return MpiSetup;
        return name.starts_with("MPI_") ? Mpi : Plain;
    }

    void classify_regions() {
        for (const auto& [id, region] : definitions_.regions) {
            const NameId name = draft_.name(definitions_.text(region.name));
            reading_.regions[id] = {name, kind_of(region)};
            const std::string& file = definitions_.text(region.file);
            if (!file.empty() && region.line != 0)
                draft_.names[name].source = fmt::format("{}:{}", file.substr(file.rfind('/') + 1), region.line);
        }
    }

    // An accelerator's group belongs to the process that created it.
    ProcessReading& process_of(const Definitions::Location& location) {
        OTF2_LocationGroupRef id = location.group;
        const Definitions::LocationGroup* group = find(definitions_.location_groups, id);
        if (group != nullptr && group->creator != OTF2_UNDEFINED_LOCATION_GROUP)
            group = find(definitions_.location_groups, id = group->creator);
        if (const auto known = processes_.find(id); known != processes_.end()) return known->second;
        ProcessDraft& process = draft_.add_process();
        // EZTrace names the node after the program.
        const OTF2_StringRef* host = group != nullptr ? find(definitions_.node_names, group->node) : nullptr;
        if (host != nullptr && reading_.producer != Producer::Eztrace)
            process.description.host = definitions_.text(*host);
        if (const auto command = definitions_.property(definitions_.group_properties, id, "command"))
            process.description.command = to_text(*command);
        if (const auto rank = number_property(definitions_.group_properties, id, "rank"); rank && own())
            process.description.rank = static_cast<int>(*rank);
        return processes_.try_emplace(id, ProcessReading{process}).first->second;
    }

    std::optional<std::int64_t> number_property(const ById<std::vector<Definitions::Property>>& table,
                                                std::uint64_t owner, std::string_view name) const {
        const std::optional<FieldValue> value = definitions_.property(table, owner, name);
        return value ? whole_number(*value) : std::nullopt;
    }

    void assign_ranks() {
        const std::vector<OTF2_LocationRef>& locations = definitions_.location_of_rank;
        if (locations.size() > kMaxProcesses) throw LimitExceeded{kMaxProcesses, "ranks"};
        for (std::size_t rank = 0; rank < locations.size(); ++rank) {
            const auto location = definitions_.locations.find(locations[rank]);
            if (location == definitions_.locations.end()) continue;
            Process& description = process_of(location->second).draft.description;
            description.rank = static_cast<int>(rank);
            // EZTrace defines a world even for a program without MPI.
            if (own() || (reading_.producer == Producer::Eztrace && locations.size() == 1)) continue;
            description.communication.observed = true;
            description.communication.ranks = static_cast<std::uint32_t>(locations.size());
            if (reading_.producer == Producer::Eztrace) description.clock_domain = fmt::format("rank {}", rank);
            main_locations_.insert(location->first);
        }
    }

    Lane& lane_for(OTF2_LocationRef location, const Definitions::Location& definition, ProcessDraft& process) {
        const auto number = [&](std::string_view name) {
            return number_property(definitions_.location_properties, location, name);
        };
        const auto owner =
            own() ? lanes_.find(static_cast<std::uint64_t>(number("regions of").value_or(-1))) : lanes_.end();
        if (owner != lanes_.end() && owner->second.first == &process) return *owner->second.second;
        const std::string& name = definitions_.text(definition.name);
        Lane& lane = draft_.add_lane(process, name.empty() ? fmt::format("location {}", location) : name);
        lanes_[location] = {&process, &lane};
        lane.main = main_locations_.contains(location);
        if (definition.type == OTF2_LOCATION_TYPE_CPU_THREAD) threads_[&process].push_back(&lane);
        if (const auto kind = definitions_.property(definitions_.location_properties, location, "worker kind")) {
            lane.worker = {.id = static_cast<std::uint32_t>(number("worker id").value_or(0)),
                           .kind = to_text(*kind),
                           .memory_node = static_cast<std::uint32_t>(number("memory node").value_or(0))};
        }
        return lane;
    }

    void read_locations() {
        std::uint64_t total_bytes = 0;
        for (const auto& [location, definition] : definitions_.locations)
            total_bytes += most_records_in(archive_.path_of(location, "evt"));
        Progress progress("reading " + path_, total_bytes);
        for (const auto& [location, definition] : definitions_.locations) {
            ProcessReading& process = process_of(definition);
            Lane& lane = lane_for(location, definition, process.draft);
            const std::size_t events_before = process.task_events.size();
            const bool first_or_shared = lane.index == 0 || definition.type == OTF2_LOCATION_TYPE_METRIC;
            read_location(reading_, process, location, lane, first_or_shared ? "" : lane.name + ": ");
            progress.add(most_records_in(archive_.path_of(location, "evt")));
            const bool only_metrics = definition.type == OTF2_LOCATION_TYPE_METRIC && lane.regions.empty() &&
                                      lane.runs.empty() && !lane.main && lanes_.contains(location);
            if (!only_metrics) continue;
            process.task_events.truncate(events_before);
            process.draft.lanes.pop_back();
            lanes_.erase(location);
        }
    }

    void finish_process(ProcessReading& process) {
        play_task_events(process.task_events, process.draft, draft_);
        if (own() || process.draft.tasks.empty()) return;
        draft_.unobserved.edges = "an OTF2 trace holds no dependencies between tasks";
        for (Lane* lane : threads_[&process.draft]) lane->worker = {.id = lane->index};
    }

    void report() {
        const EventCounts& counts = reading_.counts;
        draft_.count("locations", definitions_.locations.size());
        draft_.count("enters", counts.enters);
        draft_.count("leaves", counts.leaves);
        draft_.count("sends", counts.sends);
        draft_.count("receives", counts.receives);
        draft_.count("collectives", counts.collectives);
        draft_.count("metric events", counts.metrics);
        draft_.count("task creations", counts.task_creations);
        draft_.count("task switches", counts.task_switches);
        draft_.messages_observed = !own() || counts.sends > 0;
        if (!own()) draft_.unobserved.transfers = "they are not read from OTF2 traces";
    }

    std::string path_;
    Draft& draft_;
    Archive archive_;
    Definitions definitions_;
    Reading reading_{archive_, definitions_, draft_};
    std::map<OTF2_LocationGroupRef, ProcessReading> processes_;
    std::map<OTF2_LocationRef, std::pair<const ProcessDraft*, Lane*>> lanes_;
    std::map<const ProcessDraft*, std::vector<Lane*>> threads_;
    std::set<OTF2_LocationRef> main_locations_;
};

}  // namespace

void read(const std::string& anchor_path, Draft& draft) {
    read_within_limits([&] { ArchiveReader(anchor_path, draft).read(); }, [&] { return anchor_path; });
}

}  // namespace taskscope::import::otf2
