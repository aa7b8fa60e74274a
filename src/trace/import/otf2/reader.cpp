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

    void classify_regions() {
        for (const auto& [id, region] : definitions_.regions) {
            const NameId name = draft_.name(definitions_.text(region.name));
            reading_.regions[id] = {name, role_of(region, definitions_.text(region.name), reading_.producer)};
            reading_.has_task_regions |= reading_.regions[id].role == Role::TaskBody;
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
        const Facts facts = facts_of(definitions_.group_properties, id);
        process.description.command = facts.text("command");
        ProcessReading& added = processes_.try_emplace(id, ProcessReading{process, {draft_, process}}).first->second;
        if (!own()) return added;
        if (const auto rank = facts.number("rank")) process.description.rank = static_cast<int>(*rank);
        added.own_waits.describe_process(facts);
        return added;
    }

    void assign_ranks() {
        const std::vector<OTF2_LocationRef>& locations = definitions_.location_of_rank;
        if (locations.size() > kMaxProcesses) throw LimitExceeded{kMaxProcesses, "ranks"};
        for (std::size_t rank = 0; rank < locations.size(); ++rank) {
            const auto location = definitions_.locations.find(locations[rank]);
            if (location == definitions_.locations.end()) continue;
            ProcessDraft& process = process_of(location->second).draft;
            Process& description = process.description;
            if (!process.tells_submitters) description.rank = static_cast<int>(rank);
            reading_.process_of_rank[static_cast<std::int32_t>(rank)] = process.index;
            // EZTrace defines a world even for a program without MPI.
            if (own() || (reading_.producer == Producer::Eztrace && locations.size() == 1)) continue;
            description.communication.observed = true;
            description.communication.ranks = static_cast<std::uint32_t>(locations.size());
            if (reading_.producer == Producer::Eztrace) description.clock_domain = fmt::format("rank {}", rank);
            main_locations_.insert(location->first);
        }
    }

    Lane& lane_for(OTF2_LocationRef location, const Definitions::Location& definition, ProcessReading& reading) {
        ProcessDraft& process = reading.draft;
        const Facts facts = facts_of(definitions_.location_properties, location);
        const auto number = [&](std::string_view name) { return facts.number(name); };
        const auto owner =
            own() ? lanes_.find(static_cast<std::uint64_t>(number("regions of").value_or(-1))) : lanes_.end();
        if (owner != lanes_.end() && owner->second.first == &process) return *owner->second.second;
        const std::string& name = definitions_.text(definition.name);
        Lane& lane = draft_.add_lane(process, name.empty() ? fmt::format("location {}", location) : name);
        lanes_[location] = {&process, &lane};
        lane.main = main_locations_.contains(location);
        if (definition.type == OTF2_LOCATION_TYPE_CPU_THREAD) threads_[&process].push_back(&lane);
        if (std::string kind = facts.text("worker kind"); !kind.empty()) {
            lane.worker = {.id = static_cast<std::uint32_t>(number("worker id").value_or(0)),
                           .kind = std::move(kind),
                           .memory_node = static_cast<std::uint32_t>(number("memory node").value_or(0))};
        }
        if (own()) reading.own_waits.describe_thread(lane, facts);
        return lane;
    }

    void read_locations() {
        std::uint64_t total_bytes = 0;
        for (const auto& [location, definition] : definitions_.locations)
            total_bytes += most_records_in(archive_.path_of(location, "evt"));
        Progress progress("reading " + path_, total_bytes);
        for (const auto& [location, definition] : definitions_.locations) {
            ProcessReading& process = process_of(definition);
            Lane& lane = lane_for(location, definition, process);
            const std::size_t events_before = process.thread_events.size();
            const bool first_or_shared = lane.index == 0 || definition.type == OTF2_LOCATION_TYPE_METRIC;
            read_location(reading_, process, location, lane, first_or_shared ? "" : lane.name + ": ");
            progress.add(most_records_in(archive_.path_of(location, "evt")));
            const bool only_metrics = definition.type == OTF2_LOCATION_TYPE_METRIC && lane.regions.empty() &&
                                      lane.runs.empty() && !lane.main && lanes_.contains(location);
            if (!only_metrics) continue;
            process.thread_events.truncate(events_before);
            process.draft.lanes.pop_back();
            lanes_.erase(location);
        }
    }

    void finish_process(ProcessReading& process) {
        if (own()) return process.own_waits.finish();
        number_collectives(process.draft);
        play_thread_events(process.thread_events, threads_[&process.draft], process.draft, draft_);
    }

    Facts facts_of(const ById<std::vector<Definitions::Property>>& table, std::uint64_t owner) const {
        Facts facts;
        const std::vector<Definitions::Property>* properties = find(table, owner);
        for (const auto& [name, type, raw] :
             properties != nullptr ? std::span(*properties) : std::span<const Definitions::Property>()) {
            if (const auto value = definitions_.value_of(type, raw)) facts.add(definitions_.text(name), *value);
        }
        return facts;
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
        draft_.clocks_may_be_skewed = !own() && reading_.process_of_rank.size() > 1;
        if (!draft_.links.empty()) draft_.count("one-sided transfers", draft_.links.size());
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
