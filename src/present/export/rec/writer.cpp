#include "present/export/rec/writer.hpp"

#include "base/number.hpp"
#include "base/text.hpp"
#include "present/export/common/task_facts.hpp"

namespace taskscope::exporting {
namespace {

// StarPU's letters. It has none for an access that implies no order.
std::string_view letters_of(AccessMode mode) {
    constexpr std::array<std::string_view, 7> kLetters{"R", "RW", "RWC", "X", "RWC", "RW", "-"};
    return kLetters[static_cast<std::size_t>(mode)];
}

class RecWriter {
public:
    RecWriter(const ExportContext& context, Output& output) : context_(context), output_(output) {}

    void write() {
        output_.print("# {} Times are in milliseconds.\n", context_.signature());
        for (const ProcessContents& process : contents_.processes) {
            for (const TaskId task : process.tasks()) write_task(process, task);
            for (const TaskId relay : facts_.relays(process)) {
                output_.print("\nJobId: {}\n", job_id(contents_, process, relay));
                write_predecessors(process, relay);
            }
        }
    }

private:
    // A backslash at the end of a line would join the next one to it.
    void write_text(std::string_view field, std::string_view text) {
        output_.print("{}: {}{}\n", field, printable(text), text.ends_with('\\') ? " " : "");
    }

    template <typename Number>
    void write_number(std::string_view field, const std::optional<Number>& number) {
        if (number) output_.print("{}: {}\n", field, *number);
    }

    void write_time(std::string_view field, std::optional<Ns> time_ns) {
        if (time_ns) output_.print("{}: {}\n", field, Milliseconds{*time_ns});
    }

    void write_source(std::string_view source) {
        const std::size_t colon = source.rfind(':');
        if (colon == std::string_view::npos || !parse_number<unsigned>(source.substr(colon + 1))) return;
        write_text("File", source.substr(0, colon));
        write_text("Line", source.substr(colon + 1));
    }

    void write_predecessors(const ProcessContents& process, TaskId task) {
        const std::span<const Predecessor> predecessors = facts_.predecessors_and_relays(process, task);
        for (const bool of_end : {false, true}) {
            bool any = false;
            for (const Predecessor& predecessor : predecessors) {
                if (predecessor.of_end != of_end) continue;
                if (!std::exchange(any, true)) output_.write(of_end ? "EndDependencies:" : "DependsOn:");
                output_.print(" {}", job_id(contents_, *predecessor.process, predecessor.task));
            }
            if (any) output_.write("\n");
        }
    }

    void write_accesses(const Process& process, std::span<const Access> accesses) {
        if (accesses.empty()) return;
        output_.write("Handles:");
        for (const Access access : accesses) output_.print(" {:x}", process.data[access.data()].key);
        output_.write("\nModes:");
        for (const Access access : accesses) output_.print(" {}", letters_of(access.mode()));
        output_.write("\nSizes:");
        for (const Access access : accesses) output_.print(" {}", process.data[access.data()].bytes);
        output_.write("\n");
    }

    void write_task(const ProcessContents& contents, TaskId task) {
        const Process& process = contents.process;
        const TaskTable& tasks = process.tasks;
        const Label& kernel = process.kernel_of(task);
        output_.write("\n");
        write_text("Name", kernel.name);
        write_source((kernel.site.empty() ? kernel.source : kernel.site).str());
        output_.print("JobId: {}\nSubmitOrder: {}\n", job_id(contents_, contents, task),
                      contents.numbers.number_of(task));
        write_number("Priority", tasks.priority[task]);
        write_predecessors(contents, task);
        if (const auto& worker = process.threads[process.thread_of(tasks.last_strand[task])].worker) {
            output_.print("WorkerId: {}\nMemoryNode: {}\n", worker->id, worker->memory_node);
            write_text("WorkerName", worker->name);
            write_text("WorkerKind", worker->kind);
        }
        write_time("SubmitTime", contents.submit_ns(task));
        write_time("ReadyTime", contents.on_axis(tasks.ready_ns[task]));
        write_time("StartTime", contents.on_axis(process.begin_ns(task)));
        write_time("EndTime", contents.on_axis(process.end_ns(task)));
        if (const Ns own_ns = process.own_ns(task); own_ns != process.end_ns(task) - process.begin_ns(task))
            write_time("OwnTime", own_ns);
        if (const auto flops = tasks.flops[task]) output_.print("GFlop: {}\n", FixedPoint<9>{*flops});
        write_number("Iteration", tasks.iteration[task]);
        write_number("Sequence", tasks.sequence[task]);
        if (const std::string fields = facts_.fields_as_text(contents, task); !fields.empty())
            write_text("Parameters", fields);
        write_accesses(process, tasks.accesses[task]);
        output_.print("MPIRank: {}\n", process.rank.value_or(-1));
    }

    const ExportContext& context_;
    Output& output_;
    const Contents& contents_ = context_.contents;
    TaskFacts facts_{contents_, context_.options.edges};
};

}  // namespace

void write_rec(const ExportContext& context, Output& output) { RecWriter(context, output).write(); }

}  // namespace taskscope::exporting
