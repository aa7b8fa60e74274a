#include "present/export/rec/writer.hpp"

#include "base/number.hpp"
#include "base/text.hpp"
#include "present/export/common/task_facts.hpp"

namespace taskscope::exporting {
namespace {

// StarPU's letters. starpu_replay knows only those that start with R or W, so a reduction is not a bare X.
std::string_view letters_of(AccessMode mode) {
    switch (mode) {
        case AccessMode::Read:
        case AccessMode::UnorderedRead: return "R";
        case AccessMode::Overwrite:
        case AccessMode::UnorderedOverwrite: return "W";
        case AccessMode::Commute:
        case AccessMode::Inoutset: return "RWC";
        case AccessMode::Reduce: return "RWX";
        default: return "RW";
    }
}

// StarPU's tools look for a file of this name, and would find no entry for us in the program's real model.
std::string model_of(std::string_view kernel) {
    constexpr std::size_t kMaxBytes = 64;
    std::string model = fmt::format("taskscope_{}", kernel.substr(0, kMaxBytes));
    std::replace_if(
        model.begin(), model.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return model;
}

// For each kernel, the lines that give its mean time in microseconds on each worker's kind, by the workers' ids.
std::map<LabelId, std::string> estimates_of(const ProcessContents& contents) {
    constexpr std::size_t kWorkersPerLine = 80;  // starpu_tasks_rec_complete reads 1022 bytes
    const Process& process = contents.process;
    std::map<std::uint32_t, std::string_view> kinds;
    for (const Thread& thread : process.threads) {
        if (thread.worker) kinds[thread.worker->id] = thread.worker->kind;
    }
    std::map<LabelId, std::map<std::string_view, std::pair<Ns, std::uint64_t>>> sums;
    for (const TaskId task : contents.tasks()) {
        const auto& worker = process.threads[process.thread_of(process.tasks.last_strand[task])].worker;
        auto& [total_ns, count] = sums[process.tasks.kernel[task]][worker ? std::string_view(worker->kind) : ""];
        total_ns += process.own_ns(task);
        ++count;
    }
    std::map<LabelId, std::string> estimates;
    for (auto& [kernel, by_kind] : sums) {
        std::string& lines = estimates[kernel] = kinds.empty() ? "EstimatedTime: inf" : "EstimatedTime:";
        for (std::size_t written = 0; const auto& [id, kind] : kinds) {
            const auto [total_ns, count] = by_kind[kind];
            if (written++ == kWorkersPerLine) lines += "\nEstimatedTime:";
            if (written > kWorkersPerLine) written = 1;
            lines += count > 0 ? fmt::format(" {:.5g}", ratio(total_ns, count) / 1000) : " inf";
        }
    }
    return estimates;
}

class RecWriter {
public:
    RecWriter(const ExportContext& context, Output& output, bool for_starvz)
        : context_(context), output_(output), for_starvz_(for_starvz) {}

    // StarPU's tools want a colon in every line, and take each blank line for the end of a record.
    void write() {
        output_.print("# {} Times: milliseconds.\n", context_.signature());
        for (const ProcessContents& process : contents_.processes) {
            estimates_ = estimates_of(process);
            for (const TaskId task : process.tasks()) write_task(process, task);
            for (const TaskId relay : facts_.relays(process)) {
                output_.print("JobId: {}\n", job_id(contents_, process, relay));
                if (process.process.tasks.kind[relay] == TaskKind::Cancelled)
                    write_text("Cancelled", process.process.kernel_of(relay).name);
                write_predecessors(process, relay);
                output_.write("\n");
            }
        }
    }

private:
    // A backslash at the end of a line would join the next one to it.
    void write_text(std::string_view field, std::string_view text) {
        output_.print("{}: {}{}\n", field, for_starvz_ ? plain_cell(text) : printable(text),
                      text.ends_with('\\') ? " " : "");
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

    // An access that neither reads nor writes, as far as is known, has no letter that starpu_replay takes.
    void write_accesses(const Process& process, std::span<const Access> all) {
        std::vector<Access>& accesses = accesses_;
        accesses.assign(all.begin(), all.end());
        std::erase_if(accesses, [](Access access) { return access.declared() == AccessMode::Unordered; });
        if (accesses.empty()) return;
        output_.write("Handles:");
        for (const Access access : accesses) output_.print(" {:x}", process.data[access.data()].key);
        output_.write("\nModes:");
        for (const Access access : accesses) output_.print(" {}", letters_of(access.declared()));
        output_.write("\nSizes:");
        for (const Access access : accesses) output_.print(" {}", process.data[access.data()].bytes);
        output_.write("\n");
    }

    void write_task(const ProcessContents& contents, TaskId task) {
        const Process& process = contents.process;
        const TaskTable& tasks = process.tasks;
        const Label& kernel = process.kernel_of(task);
        write_text("Name", kernel.name);
        output_.print("Model: {}\n", model_of(kernel.name));
        write_source((kernel.site.empty() ? kernel.source : kernel.site).str());
        output_.print("JobId: {}\nSubmitOrder: {}\n", job_id(contents_, contents, task),
                      contents.numbers.number_of(task));
        write_number("Priority", tasks.priority[task]);
        // starpu_replay would keep the priority of the record before.
        if (tasks.priority.used() && !tasks.priority[task]) output_.write("Priority: -\n");
        write_predecessors(contents, task);
        if (const auto& worker = process.threads[process.thread_of(tasks.last_strand[task])].worker) {
            output_.print("WorkerId: {}\nMemoryNode: {}\n", worker->id, worker->memory_node);
            write_text("WorkerName", worker->name);
            write_text("WorkerKind", worker->kind);
        }
        write_time("SubmitTime", contents.submit_ns(task));
        if (for_starvz_ && !contents.submit_ns(task)) output_.write("SubmitTime: -\n");
        write_time("ReadyTime", contents.ready_ns(task));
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
        output_.print("{}\nMPIRank: {}\n\n", estimates_.at(tasks.kernel[task]), process.rank.value_or(-1));
    }

    const ExportContext& context_;
    Output& output_;
    bool for_starvz_;
    std::map<LabelId, std::string> estimates_;
    std::vector<Access> accesses_;
    const Contents& contents_ = context_.contents;
    TaskFacts facts_{contents_, context_.options.edges};
};

}  // namespace

std::string plain_cell(std::string_view text) {
    constexpr std::size_t kMaxBytes = 200;
    std::string cell = printable(text);
    std::size_t length = std::min(cell.size(), kMaxBytes);
    while (length < cell.size() && (static_cast<unsigned char>(cell[length]) & 0xC0) == 0x80) --length;
    cell.resize(length);
    std::replace(cell.begin(), cell.end(), ',', ';');
    std::replace(cell.begin(), cell.end(), '"', '\'');
    return cell.empty() ? "-" : cell;
}

void write_rec(const ExportContext& context, Output& output) { RecWriter(context, output, false).write(); }

void write_plain_rec(const ExportContext& context, Output& output) { RecWriter(context, output, true).write(); }

}  // namespace taskscope::exporting
