// The paje.trace of starpu_fxt_tool. Containers: program > memory node > thread > worker. Under MPI, each alias starts
// with the rank, as in "1_w0".
#include "trace/import/common/words.hpp"
#include "trace/import/paje/dialect.hpp"

namespace taskscope::import::paje {
namespace {

constexpr std::uint32_t kMaxMemoryNodes = 4096;

// The aliases of the states that are not kernels.
constexpr std::string_view kRuntimeStates[] = {"B", "Sc", "P",  "Fi", "Po", "Sl", "I",   "C",   "E", "In", "D", "Ps",
                                               "U", "H",  "Bu", "Su", "Th", "MD", "MPr", "MPo", "W", "WA", "No"};

std::string kind_of_worker(std::string_view name) {
    std::string kind;
    for (const char c : name.substr(std::min(name.size(), name.find_first_not_of("0123456789_")))) {
        if (std::isalpha(static_cast<unsigned char>(c)) == 0) break;
        kind += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    return kind.empty() ? "cpu" : kind;
}

class StarpuDialect : public Dialect {
public:
    StarpuDialect(Draft& draft, const Registry<Type>& types, bool tasks_known)
        : Dialect(draft), worker_type_(types.find("W") != nullptr ? "W" : "T"), tasks_known_(tasks_known) {
        draft.runtime = {.name = "StarPU", .reports_sleep = true};
        sorted = false;
        if (!tasks_known)
            draft.unobserved.edges =
                "paje.trace holds no dependencies; name its directory, with tasks.rec and dag.dot in it";
    }

    void created(Container& container, const Event& /*event*/) override {
        const std::string& type = container.type->alias;
        const auto number = trailing_number(container.alias);
        if (type == "P") {
            std::string_view alias = container.alias;
            start_process(container, parse_number<int>(take_until(alias, '_')));
        } else if (type == "Mn" && number && *number < kMaxMemoryNodes) {
            std::vector<std::string>& nodes = container.process->description.memory_nodes;
            nodes.resize(std::max<std::size_t>(nodes.size(), *number + 1));
            nodes[*number] = container.name;
        } else if (type == worker_type_) {
            add_worker(container);
        }
    }

    void adopt(Container& container) override {
        std::string_view alias = container.alias;
        const auto rank = contains(alias, "_") ? parse_number<int>(take_until(alias, '_')) : std::nullopt;
        container.process = &draft_.process_with_rank(rank);
    }

    Lane* lane_for(Container& container, const Type& type) override {
        if (type.alias.starts_with("Ctx")) return nullptr;  // copies of the worker's states
        return container.lane != nullptr && container.lane == container.worker_lane
                   ? container.lane
                   : Dialect::lane_for(container, type);
    }

    std::optional<Meaning> meaning_of(StateStack& stack, NameId value, const Event& event) override {
        if (stack.lane == nullptr) return Meaning{};
        const TaskId bare = std::exchange(stack.bare_task, {});
        const std::string_view alias = event[Part::Value];
        const auto job = event.extra("JobId");
        const bool of_runtime =
            std::find(std::begin(kRuntimeStates), std::end(kRuntimeStates), alias) != std::end(kRuntimeStates);
        if (stack.lane->worker && (job || !of_runtime))
            return tasks_known_ ? Meaning{} : task_for(stack, draft_.name(alias), bare, event);
        Meaning meaning{value};
        if (alias == "Sl") meaning.activity = StateKind::Sleeping;
        if (alias == "Fi") meaning.activity = StateKind::Fetching;
        return meaning;
    }

    void read_link_fields(const Type& /*type*/, const Event& event, LinkHalf& half) override {
        half.bytes = parse_number<std::uint64_t>(event[Part::Value]).value_or(0);
        half.tag = parse_number<std::int64_t>(event.extra("MPITAG").value_or("")).value_or(0);
    }

    void add_link(const Type& type, const LinkHalf& start, const LinkHalf& end) override {
        if (type.alias == "MPIL") return Dialect::add_link(type, start, end);
        if (type.alias != "WSL") return add_transfer(start, end);
        draft_.note(AnomalyKind::Ignored, "links that show work stealing",
                    [&] { return fmt::format("{}:{}", path, start.line); });
    }

private:
    void add_worker(Container& container) {
        Lane& lane = add_lane(container, container.name);
        lane.worker = {.id = worker_type_ == "W" ? trailing_number(container.alias).value_or(0) : workers_++,
                       .kind = worker_type_ == "W" ? kind_of_worker(container.name) : "cpu"};
        lane.runs_nest = false;
        lane.asynchronous = lane.worker->kind != "cpu";
        container.worker_lane = &lane;
        Container* thread = worker_type_ == "W" ? container.parent : &container;
        lane.system_id = trailing_number(thread->alias).value_or(0);
        if (thread->parent != nullptr) lane.worker->memory_node = trailing_number(thread->parent->alias).value_or(0);
        // In older versions, the runtime's states are those of the thread.
        if (thread->worker_lane == nullptr && thread->process == container.process) thread->worker_lane = &lane;
    }

    // In newer versions, a kernel's state is set twice: bare, and then with the task's details.
    std::optional<Meaning> task_for(StateStack& stack, NameId kernel, TaskId bare, const Event& event) {
        ProcessDraft& process = *stack.container.process;
        const auto job = event.extra("JobId");
        const bool repeats = job && bare && process.task(bare).kernel == kernel;
        const TaskId task = repeats ? bare : process.add_task(kernel);
        if (!job) stack.bare_task = task;
        if (job) {
            const std::string_view number = job->substr(job->rfind('_') + 1);
            if (const auto key = parse_number<std::uint64_t>(number)) process.task_by_key[*key] = task;
            const auto flops = parse_scaled(event.extra("GFlop").value_or(""), 9);
            if (flops > 0) process.set(task, Attribute::Flops, flops.value());
            const auto iteration = parse_number<std::int64_t>(event.extra("Iteration").value_or(""));
            if (iteration >= 0) process.set(task, Attribute::Iteration, iteration.value());
        }
        return repeats ? std::nullopt : std::optional(Meaning{.task = task});
    }

    std::string_view worker_type_;  // the oldest versions have threads only
    bool tasks_known_;
    std::uint32_t workers_ = 0;
};

}  // namespace

std::unique_ptr<Dialect> starpu_dialect(Draft& draft, const Registry<Type>& types, bool tasks_known) {
    return std::make_unique<StarpuDialect>(draft, types, tasks_known);
}

}  // namespace taskscope::import::paje
