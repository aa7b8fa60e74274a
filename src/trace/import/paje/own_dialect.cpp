// What `taskscope export --format paje` writes. A field with no value is "-".
#include "trace/import/common/own_export.hpp"
#include "trace/import/common/words.hpp"
#include "trace/import/paje/dialect.hpp"

namespace taskscope::import::paje {
namespace {

std::string_view text_of(const Event& event, std::string_view field) {
    const std::string_view text = event.extra(field).value_or("-");
    return text == "-" ? "" : text;
}

class OwnDialect : public Dialect {
public:
    using Dialect::Dialect;

    void created(Container& container, const Event& event) override {
        if (container.type->name == "Process") {
            start_process(container, std::nullopt);
            Process& description = container.process->description;
            description.rank = parse_number<int>(text_of(event, "Rank"));
            description.host = text_of(event, "Host");
            description.command = text_of(event, "Command");
        } else if (container.type->name == "Thread") {
            Lane& lane = add_lane(container, container.name);
            threads_[container.alias] = &container;
            if (text_of(event, "WorkerKind").empty()) return;
            lane.worker = {.id = parse_number<std::uint32_t>(text_of(event, "WorkerId")).value_or(0),
                           .kind = std::string(text_of(event, "WorkerKind")),
                           .memory_node = parse_number<std::uint32_t>(text_of(event, "MemoryNode")).value_or(0)};
            container.worker_lane = &lane;
        } else if (const auto thread = threads_.find(text_of(event, "Thread")); thread != threads_.end()) {
            if (thread->second->process == container.process) container.lane = thread->second->lane;
        }
    }

    Lane* lane_for(Container& container, const Type& type) override {
        return container.lane != nullptr ? container.lane : Dialect::lane_for(container, type);
    }

    std::optional<Meaning> meaning_of(StateStack& stack, NameId value, const Event& event) override {
        if (stack.type.name == "Activity") return Meaning{.activity = state_of_activity(draft_.names[value].name)};
        const auto number = parse_number<std::uint64_t>(text_of(event, "JobId"));
        if (!number) return Meaning{value};
        ProcessDraft& process = *stack.container.process;
        const TaskId task = tasks_.task(process, *number, draft_.name(event.extra("Kernel").value_or("")));
        if (event.extra("SubmitTime")) read_details(process, task, event);
        return Meaning{.task = task};
    }

    std::string counter_name(const Container& /*container*/, const Type& type) override {
        return is_derived_counter(type.name) ? "" : type.name;
    }

    void add_link(const Type& type, const LinkHalf& start, const LinkHalf& end) override {
        type.name == "Transfer" ? add_transfer(start, end) : Dialect::add_link(type, start, end);
    }

    void finish() override { tasks_.resolve_edges(draft_); }

private:
    void read_details(ProcessDraft& process, TaskId task, const Event& event) {
        const auto copy = [&](std::string_view field, std::string_view detail, int scale) {
            const std::string_view text = text_of(event, field);
            const auto value = scale == 0 ? parse_number<std::int64_t>(text) : parse_scaled(text, scale);
            if (value) set_task_detail(process, task, detail, *value);
        };
        copy("SubmitTime", "submit_ns", time_unit);
        copy("ReadyTime", "ready_ns", time_unit);
        copy("Priority", "priority", 0);
        copy("Iteration", "iteration", 0);
        copy("Sequence", "sequence", 0);
        copy("Flops", "flops", 0);
        process.set_fields(task, text_of(event, "Fields"));
        for (const bool at_end : {false, true}) {
            std::string_view list = text_of(event, at_end ? "EndsAfter" : "DependsOn");
            while (const auto number = parse_number<std::uint64_t>(take_word(list)))
                tasks_.add_edge(*number, {process.index, task}, at_end);
        }
    }

    TextMap<const Container*> threads_;
    NumberedTasks tasks_;
};

}  // namespace

std::unique_ptr<Dialect> own_dialect(Draft& draft) { return std::make_unique<OwnDialect>(draft); }

}  // namespace taskscope::import::paje
