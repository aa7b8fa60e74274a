#include "present/modules/feed.hpp"

#include "base/text.hpp"
#include "engine/job/links.hpp"
#include "present/export/common/counters.hpp"
#include "present/export/common/task_facts.hpp"

namespace taskscope::modules {
namespace {

using exporting::Event;
using exporting::ProcessContents;
using exporting::SliceKind;

bool is_colour(std::string_view text) {
    return text.size() == 7 && text[0] == '#' && text.find_first_not_of("0123456789abcdefABCDEF", 1) == text.npos;
}

taskscope_event_kind kind_of(const Event& event) {
    const bool begins = event.kind == Event::Kind::Begin;
    switch (event.kind) {
        case Event::Kind::Submit: return TASKSCOPE_EVENT_TASK_SUBMIT;
        case Event::Kind::Send: return TASKSCOPE_EVENT_SEND;
        case Event::Kind::Receive: return TASKSCOPE_EVENT_RECEIVE;
        case Event::Kind::Sample: return TASKSCOPE_EVENT_COUNTER;
        default: break;
    }
    switch (event.slice.kind) {
        case SliceKind::Activity: return begins ? TASKSCOPE_EVENT_ACTIVITY_BEGIN : TASKSCOPE_EVENT_ACTIVITY_END;
        case SliceKind::Region: return begins ? TASKSCOPE_EVENT_REGION_BEGIN : TASKSCOPE_EVENT_REGION_END;
        case SliceKind::Transfer: return begins ? TASKSCOPE_EVENT_TRANSFER_BEGIN : TASKSCOPE_EVENT_TRANSFER_END;
        case SliceKind::Task: break;
    }
    if (begins) return event.slice.starts_task ? TASKSCOPE_EVENT_TASK_BEGIN : TASKSCOPE_EVENT_TASK_RESUME;
    return event.slice.ends_task ? TASKSCOPE_EVENT_TASK_END : TASKSCOPE_EVENT_TASK_SUSPEND;
}

std::vector<MessageEdge> message_edges_of(const Trace& trace) {
    if (trace.messages.empty()) return {};
    std::deque<Available<StrandGraph>> built;
    std::vector<const StrandGraph*> graphs;
    for (const Process& process : trace.processes)
        graphs.push_back(built.emplace_back(build_strand_graph(process)) ? &*built.back() : nullptr);
    const Available<RunGraph> graph = join_graphs(trace, graphs, {});
    return graph ? graph->message_edges : std::vector<MessageEdge>();
}

// The trace must not change while its events are read, so a module's wishes wait here.
class Renaming {
public:
    explicit Renaming(Trace& trace) : trace_(trace) {}

    // `label` is a cell of that process's tables.
    void rename(std::size_t process, LabelId& label, const std::string& name) {
        const auto entry = names_.try_emplace(name).first;
        wishes_.push_back({&label, &entry->first, process});
    }
    void colour(const std::string& name, const std::string& colour) { names_[name] = colour; }
    std::size_t name_count() const { return names_.size(); }

    void apply() {
        std::vector<std::map<std::string, LabelId>> label_ids(trace_.processes.size());
        for (std::size_t i = 0; i < label_ids.size(); ++i) {
            const Column<LabelId, Label>& labels = trace_.processes[i].labels;
            for (const LabelId id : labels.ids()) label_ids[i].try_emplace(labels[id].name, id);
        }
        for (const auto& [label, name, process] : wishes_) {
            Column<LabelId, Label>& labels = trace_.processes[process].labels;
            const auto [entry, added] = label_ids[process].try_emplace(*name, LabelId(labels.size()));
            if (added) labels.push_back({*name, labels[*label].source, labels[*label].site});
            *label = entry->second;
        }
        for (Process& process : trace_.processes) {
            for (Label& label : process.labels) {
                const auto named = names_.find(label.name);
                if (named != names_.end() && !named->second.empty()) label.colour = named->second;
            }
        }
    }

private:
    struct Wish {
        LabelId* label;
        const std::string* name;
        std::size_t process;
    };

    Trace& trace_;
    std::map<std::string, std::string> names_;  // with their colours
    BigVector<Wish> wishes_;
};

// The module's calls come through C frames, so a failure is noted there and thrown afterwards.
class Feed : taskscope_host {
public:
    Feed(const Module& module, Trace& fed) : taskscope_host{sizeof(taskscope_host)}, module_(module), trace_(fed) {
        processes = static_cast<std::uint32_t>(fed.processes.size());
        duration_ns = contents_.end_ns;
        last_task = contents_.last_task_id;
        trace = fed.path.c_str();
        name_state = [](const taskscope_host* host, const char* name, const char* colour) {
            self(host).on_name_state(name, colour);
        };
        add_statistic = [](const taskscope_host* host, const char* name, double value, const char* unit) {
            if (self(host).has_room()) self(host).report_.statistics.push_back({text_of(name), value, text_of(unit)});
        };
        add_text = [](const taskscope_host* host, const char* text) {
            if (self(host).has_room()) self(host).report_.texts.push_back(text_of(text));
        };
        fail = [](const taskscope_host* host, const char* message) { self(host).note_failure(text_of(message)); };
    }

    Report run() {
        const taskscope_module& entry = module_.entry_points;
        void* state = entry.init != nullptr ? entry.init(this, module_.argument.c_str()) : nullptr;
        if (entry.handle_event != nullptr && !failure_) feed_events(state);
        if (entry.print_statistics != nullptr && !failure_) entry.print_statistics(state, this);
        if (entry.finish != nullptr) entry.finish(state);
        if (failure_) throw InputError("the module {} failed: {}", module_.name, *failure_);
        renaming_.apply();
        return std::move(report_);
    }

private:
    static Feed& self(const taskscope_host* host) { return *static_cast<Feed*>(const_cast<taskscope_host*>(host)); }
    static std::string text_of(const char* text) { return text != nullptr ? text : ""; }

    void note_failure(std::string message) {
        if (!failure_) failure_ = std::move(message);
    }

    bool has_room() {
        if (report_.statistics.size() + report_.texts.size() >= kMaxReportEntries)
            note_failure(fmt::format("it may add at most {} lines to the summary", format_count(kMaxReportEntries)));
        return !failure_;
    }

    void on_name_state(const char* name, const char* colour) {
        if (current_ == nullptr || (!current_->slice.task && current_->slice.region == nullptr))
            return note_failure("it called name_state outside an event of a task or a region");
        if (colour != nullptr && !is_colour(colour))
            return note_failure(fmt::format("a colour is written #rrggbb, not '{}'", colour));
        if (name != nullptr && *name == '\0') return note_failure("it gave a state an empty name");
        Process& process = trace_.processes[current_->process];
        const exporting::Slice& slice = current_->slice;
        if (name != nullptr) {
            BigVector<Region>* regions = slice.task ? nullptr : &process.threads[current_->track->thread].regions;
            process.tasks.kernel.unpack();
            LabelId& label = slice.task ? process.tasks.kernel.plain()[slice.task]
                                        : (*regions)[static_cast<std::size_t>(slice.region - regions->data())].name;
            renaming_.rename(current_->process, label, name);
        }
        if (colour != nullptr) renaming_.colour(name != nullptr ? name : contents_.names[slice.name].text, colour);
        if (renaming_.name_count() > kMaxNewNames)
            note_failure(fmt::format("it may give at most {} different names", format_count(kMaxNewNames)));
    }

    void feed_events(void* state) {
        std::vector<exporting::Events> sources = counters_.samples();
        for (const ProcessContents& process : contents_.processes)
            sources.push_back(submissions_of(contents_, process));
        for (const Event& event : all_events(contents_, std::move(sources))) {
            const taskscope_event translated = translate(event);
            current_ = &event;
            module_.entry_points.handle_event(state, this, &translated);
            current_ = nullptr;
            if (failure_) return;
        }
    }

    taskscope_event translate(const Event& event) {
        const exporting::Slice& slice = event.slice;
        const ProcessContents& process = contents_.processes[event.process];
        taskscope_event result{.size = sizeof result,
                               .kind = kind_of(event),
                               .time_ns = event.time_ns,
                               .duration_ns = slice.interval.duration_ns(),
                               .name = slice.name ? contents_.names[slice.name].text.c_str() : "message",
                               .process = static_cast<std::uint32_t>(event.process),
                               .thread = -1,
                               .track = "",
                               .task = slice.task ? process.id_of(slice.task) : 0,
                               .value = event.value};
        if (event.track != nullptr && event.track->thread) {
            result.thread = static_cast<std::int32_t>(event.track->thread.value);
            result.track = contents_.tracks[process.track_of_thread[event.track->thread]].name.c_str();
        } else if (slice.transfer != nullptr) {
            result.track = event.track->name.c_str();
            std::tie(result.from, result.to, result.bytes) =
                std::tie(slice.transfer->from_node, slice.transfer->to_node, slice.transfer->bytes);
        } else if (event.kind == Event::Kind::Send || event.kind == Event::Kind::Receive) {
            const exporting::Delivery& message = contents_.messages[event.index];
            std::tie(result.from, result.to) = std::tie(message.sender, message.receiver);
            result.bytes = message.bytes.value_or(0);
        }
        if (event.kind == Event::Kind::Sample) result.name = counters_.all()[event.index].name.c_str();
        if (result.kind == TASKSCOPE_EVENT_TASK_BEGIN) add_task_facts(process, slice.task, result);
        return result;
    }

    void add_field(std::string_view name, const FieldValue& value) {
        taskscope_value& field = fields_.emplace_back();
        field.name = texts_.emplace_back(name).c_str();
        field.type = static_cast<std::uint32_t>(value.index());
        switch (static_cast<FieldType>(value.index())) {
            case FieldType::Signed: field.content.as_signed = std::get<std::int64_t>(value); break;
            case FieldType::Unsigned: field.content.as_unsigned = std::get<std::uint64_t>(value); break;
            case FieldType::Real: field.content.as_real = std::get<double>(value); break;
            case FieldType::Text:
                field.content.as_text = texts_.emplace_back(std::get<std::string_view>(value)).c_str();
                break;
        }
    }

    void add_task_facts(const ProcessContents& process, TaskId task, taskscope_event& event) {
        fields_.clear();
        texts_.clear();
        predecessors_.clear();
        for (const auto& [name, column] : exporting::kAttributes) {
            if (const auto value = (process.process.tasks.*column)[task]) add_field(name, *value);
        }
        for (const auto& [name, value] : facts_.fields(process, task)) add_field(name, value);
        for (const exporting::Predecessor& predecessor : facts_.predecessors(process, task))
            predecessors_.push_back(predecessor.id());
        event.fields = fields_.data();
        event.field_count = fields_.size();
        event.predecessors = predecessors_.data();
        event.predecessor_count = predecessors_.size();
    }

    const Module& module_;
    Trace& trace_;
    const exporting::Contents contents_{trace_, message_edges_of(trace_), nullptr, {}};
    const exporting::Counters counters_{contents_, nullptr};
    exporting::TaskFacts facts_{contents_, true};
    Renaming renaming_{trace_};
    Report report_{module_.name, module_.description};
    std::optional<std::string> failure_;
    const Event* current_ = nullptr;
    std::vector<taskscope_value> fields_;
    std::deque<std::string> texts_;
    std::vector<std::uint64_t> predecessors_;
};

}  // namespace

Report run_module(const Module& module, Trace& trace) {
    for (const Process& process : trace.processes) {
        if (process.measurements.totals)
            throw InputError("{} keeps statistics only, so it has no events for the module {}", trace.path,
                             module.name);
    }
    return Feed(module, trace).run();
}

}  // namespace taskscope::modules
