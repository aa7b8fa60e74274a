#include "present/export/chrome/writer.hpp"

#include "present/export/common/counters.hpp"
#include "present/export/common/wait_facts.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope::exporting {
namespace {

template <typename Value>
std::string json_of(const Value& value) {
    JsonWriter json;
    json.value(value);
    return json.text();
}

// Each after a comma.
std::string members(std::span<const NamedValue> facts) {
    std::string text;
    for (const auto& [name, value] : facts) {
        const auto* number = std::get_if<std::int64_t>(&value);
        text += fmt::format(R"(,"{}":{})", name, number != nullptr ? std::to_string(*number) : json_of(to_text(value)));
    }
    return text;
}

// Viewers treat process and thread 0 specially, so both count from 1.
class ChromeWriter {
public:
    ChromeWriter(const ExportContext& context, Output& output) : context_(context), output_(output) {
        for (const SliceName& name : contents_.names) {
            headings_.push_back(fmt::format(R"("name":{},"cat":"{}")", json_of(name.text), name_of(name.kind)));
        }
    }

    void write() {
        output_.print(R"({{"otherData":{{"producer":{}}},"displayTimeUnit":"ns","traceEvents":[)",
                      json_of(context_.signature()));
        for (const ProcessContents& process : contents_.processes) describe(process);
        for (const Track& track : contents_.tracks) describe(track);
        for (const Track& track : contents_.tracks) {
            for (const Slice& slice : contents_.slices_of(track)) write_slice(track, slice);
        }
        for (const ProcessContents& process : contents_.processes) {
            for (const TaskId task : process.tasks()) write_edges_to(process, task);
        }
        for (std::size_t i = 0; i < contents_.messages.size(); ++i) write_message(i);
        for (const ProcessContents& process : contents_.processes) write_collectives(process);
        write_counters();
        output_.write("\n]}\n");
    }

private:
    struct Place {
        const Track& track;
        Ns time_ns;
    };

    void open(char phase, std::size_t process, std::size_t thread) {
        output_.print("{}\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{},", std::exchange(any_, true) ? "," : "", phase,
                      process + 1, thread);
    }

    void open(char phase, const Place& place) {
        open(phase, place.track.process, place.track.index + 1);
        output_.print(R"("ts":{},)", Microseconds{place.time_ns});
    }

    void describe(const ProcessContents& contents) {
        const Process& process = contents.process;
        open('M', contents.index, 0);
        output_.print(R"("name":"process_name","args":{{"name":{},"rank":{},"host":{},"command":{}{}}}}})",
                      json_of(contents.name), json_of(process.rank), json_of(process.host), json_of(process.command),
                      members(waits_.of(contents)));
    }

    void describe(const Track& track) {
        open('M', track.process, track.index + 1);
        output_.print(R"("name":"thread_name","args":{{"name":{})", json_of(track.name));
        if (const Worker* worker = track.worker) {
            output_.print(R"(,"worker_kind":{},"worker_id":{},"memory_node":{})", json_of(worker->kind), worker->id,
                          worker->memory_node);
        }
        if (track.kind == Track::Kind::Regions) output_.print(R"(,"regions_of":{})", track.index);
        output_.print("{}}}}}", members(waits_.of(track)));
        open('M', track.process, track.index + 1);
        output_.print(R"("name":"thread_sort_index","args":{{"sort_index":{}}}}})", track.index);
    }

    void write_slice(const Track& track, const Slice& slice) {
        open('X', {track, slice.interval.begin_ns});
        output_.print(R"("dur":{},{})", Microseconds{slice.interval.duration_ns()}, headings_[slice.name]);
        const ProcessContents& process = contents_.processes[track.process];
        const std::string waits = members(waits_.of(process, slice));
        if (slice.kind == SliceKind::Task) {
            write_arguments(process, slice);
            output_.print("{}}}", waits);
        } else if (!waits.empty()) {
            output_.print(R"(,"args":{{{}}})", waits.substr(1));
        }
        if (const Transfer* transfer = slice.transfer) {
            output_.print(R"(,"args":{{"from":{},"to":{},"bytes":{}}})", transfer->from_node, transfer->to_node,
                          transfer->bytes);
        }
        output_.write("}");
    }

    void write_arguments(const ProcessContents& process, const Slice& slice) {
        output_.print(R"(,"args":{{"task":{})", process.id_of(slice.task));
        if (slice.starts_task) {
            for (const auto& [name, value] : facts_.attributes(process, slice.task))
                output_.print(R"(,"{}":{})", name, std::get<std::int64_t>(value));
            if (const std::span<const NamedValue> fields = facts_.fields(process, slice.task); !fields.empty()) {
                JsonWriter json;
                json.object([&] {
                    for (const NamedValue& field : fields)
                        std::visit([&](const auto& value) { json.field(field.name, value); }, field.value);
                });
                output_.print(R"(,"fields":{})", json.text());
            }
            for (const Predecessor& predecessor : facts_.predecessors(process, slice.task)) {
                if (const auto [from, to] = ends_of(predecessor, process, slice.task); from.time_ns >= to.time_ns)
                    backward_.add(predecessor);
            }
            backward_.flush(
                [&](std::string_view name, const std::string& ids) { output_.print(R"(,"{}":"{}")", name, ids); });
        }
    }

    // A flow binds to the slice around its time, and at a slice's edge that could be the neighbour.
    Place middle_of(const ProcessContents& contents, StrandId strand) const {
        const Process& process = contents.process;
        return {contents_.tracks[contents.track_of_thread[process.thread_of(strand)]],
                contents.offset_ns + process.strands.begin_ns[strand] + process.strands.weight_ns(strand) / 2};
    }

    void write_flow(std::string_view category, const Place& from, const Place& to, std::string_view arguments = "") {
        open('s', from);
        output_.print(R"("name":"{0}","cat":"{0}","id":{1}{2}}})", category, ++flows_, arguments);
        open('f', to);
        output_.print(R"("name":"{0}","cat":"{0}","id":{1},"bp":"e"}})", category, flows_);
    }

    // Where the middles are out of order, an early moment of the one and a late one of the other may not be.
    std::pair<Place, Place> ends_of(const Predecessor& predecessor, const ProcessContents& process, TaskId task) const {
        const Process& other = predecessor.process->process;
        const TaskTable& tasks = process.process.tasks;
        const StrandId source = other.tasks.last_strand[predecessor.task];
        const StrandId target = predecessor.of_end ? tasks.last_strand[task] : tasks.first_strand[task];
        Place from = middle_of(*predecessor.process, source);
        Place to = middle_of(process, target);
        if (from.time_ns < to.time_ns) return {from, to};
        from.time_ns = std::min(from.time_ns, predecessor.process->offset_ns + other.strands.begin_ns[source] + 1);
        to.time_ns = std::max(to.time_ns, process.offset_ns + process.process.strands.end_ns[target] - 1);
        return {from, to};
    }

    void write_edges_to(const ProcessContents& process, TaskId task) {
        for (const Predecessor& predecessor : facts_.predecessors(process, task)) {
            if (const auto [from, to] = ends_of(predecessor, process, task); from.time_ns < to.time_ns)
                write_flow(predecessor.of_end ? "end_dependency" : "dependency", from, to);
        }
    }

    void write_message(std::size_t index) {
        const Delivery& message = contents_.messages[index];
        const auto write_end = [&](bool receives, std::size_t process, Ns time_ns, std::size_t peer) {
            const Place place{contents_.tracks[contents_.processes[process].message_track.value()], time_ns};
            open('X', place);
            output_.print(
                R"("dur":0,"name":"{}","cat":"message","args":{{"message":{},"bytes":{},"tag":{},"peer":{}{}}}}})",
                receives ? "receive" : "send", index + 1, json_of(message.bytes), message.tag, peer + 1,
                members(waits_.of_message(index, receives)));
            return place;
        };
        const Place from = write_end(false, message.sender, message.send_ns, message.receiver);
        const Place to = write_end(true, message.receiver, message.receive_ns, message.sender);
        if (from.time_ns > to.time_ns) return;
        write_flow("message", from, to,
                   fmt::format(R"(,"args":{{"bytes":{},"tag":{}}})", json_of(message.bytes), message.tag));
    }

    void write_collectives(const ProcessContents& process) {
        for (const Event& event : collectives_of(contents_, process)) {
            const std::string facts =
                members(waits_.of(process, process.process.communication.collectives[event.index]));
            if (event.kind != Event::Kind::LeaveCollective || facts.empty()) continue;
            open('X', {*event.track, event.time_ns});
            output_.print(R"("dur":0,"name":"collective","cat":"collective","args":{{{}}}}})", facts.substr(1));
        }
    }

    void write_counters() {
        const Counters counters(contents_, &context_.open);
        std::vector<std::string> names;
        for (std::size_t i = 0; i < counters.all().size(); ++i) names.push_back(json_of(counters.full_name(i)));
        for (const ProcessContents& process : contents_.processes) {
            for (const Event& sample : counters.samples_of(process)) {
                open('C', process.index, 0);
                output_.print(R"("ts":{},"name":{},"args":{{"value":{}}}}})", Microseconds{sample.time_ns},
                              names[sample.index], sample.value);
            }
        }
    }

    const ExportContext& context_;
    Output& output_;
    const Contents& contents_ = context_.contents;
    TaskFacts facts_{contents_, context_.options.edges};
    WaitFacts waits_{contents_};
    BackwardEdges backward_;
    Column<NameId, std::string> headings_;
    std::uint64_t flows_ = 0;
    bool any_ = false;
};

}  // namespace

void write_chrome(const ExportContext& context, Output& output) { ChromeWriter(context, output).write(); }

}  // namespace taskscope::exporting
