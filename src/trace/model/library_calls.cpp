#include "trace/model/library_calls.hpp"

#include <fmt/core.h>
#include <utility>

namespace taskscope {
namespace {

bool has_own_kernel(const TaskTable& tasks, TaskId task) {
    return task && (tasks.kind[task] == TaskKind::Explicit || tasks.kind[task] == TaskKind::Member);
}

// A task's calls as one: the sums of their figures, and the sizes of the largest. Timing must have no say in that.
struct Credit {
    CallShape shape;

    void add(const CallShape& more) {
        const auto extent = [](const CallShape& of) {
            double product = 1;
            for (const std::uint32_t size : of.sizes) product *= std::max(size, 1U);
            return std::pair(product, of.sizes);
        };
        const auto sum = [](std::int64_t a, std::int64_t b) {
            return a < 0 || b < 0 ? -1 : b > INT64_MAX - a ? INT64_MAX : a + b;
        };
        shape = {extent(more) > extent(shape) ? more.sizes : shape.sizes, sum(shape.flops, more.flops),
                 sum(shape.bytes, more.bytes)};
    }
};

// Calls `visit(task, shape)` once for each task that made calls.
template <typename Visit>
void for_each_caller(const Process& process, Visit visit) {
    const TaskTable& tasks = process.tasks;
    // Nearly every task makes all its calls in a row, and needs no entry here.
    tsl::robin_map<std::uint64_t, Credit, MixedHash> interrupted;
    for (const Thread& thread : process.threads) {
        TaskId caller;
        Credit credit;
        const auto add = [&](TaskId task, const CallShape& shape) {
            if (!has_own_kernel(tasks, task)) return;
            if (tasks.first_strand[task] != tasks.last_strand[task]) return interrupted[task.value].add(shape);
            if (caller && caller != task) visit(caller, std::exchange(credit, {}).shape);
            caller = task;
            credit.add(shape);
        };
        auto folded = thread.folded_calls.begin();
        const auto add_folded_until = [&](Ns time_ns) {
            for (; folded != thread.folded_calls.end() && folded->begin_ns <= time_ns; ++folded)
                add(folded->caller, thread.shapes[folded->sums]);
        };
        for_each_outermost_call(thread, [&](const Region& call, TaskId task, const CallShape& shape) {
            add_folded_until(call.interval.begin_ns);
            add(task, shape);
        });
        add_folded_until(kNever);
        if (caller) visit(caller, credit.shape);
    }
    for (const auto& [task, credit] : interrupted) visit(TaskId(task), credit.shape);
}

}  // namespace

void credit_calls_to_tasks(Process& process) {
    TaskTable& tasks = process.tasks;
    Measurements& measurements = process.measurements;
    Column<LabelId, std::uint8_t> calls_libraries(process.labels.size(), 0);
    const auto credit = [&](TaskId task, const CallShape& shape) {
        if (!tasks.flops[task] && shape.known_flops()) tasks.flops.set(task, shape.flops, tasks.size());
        measurements.bytes.set(task, shape.bytes, tasks.size());
    };
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::int64_t> size_numbers;
    for_each_caller(process, [&](TaskId task, const CallShape& shape) {
        calls_libraries[tasks.kernel[task]] = 1;
        credit(task, shape);
        const auto [size, added] = size_numbers.try_emplace(std::tuple_cat(shape.sizes), measurements.sizes.size());
        if (added) measurements.sizes.push_back(shape.size_text());
        measurements.size.set(task, size->second, tasks.size());
    });
    if (!measurements.size.used()) return;
    for (const TaskId task : tasks.ids()) {
        if (has_own_kernel(tasks, task) && calls_libraries[tasks.kernel[task]] != 0 && !measurements.size[task])
            credit(task, {});
    }
}

void name_inline_tasks(Process& process) {
    const auto is_plasmas = [](const Label& label) { return label.name.starts_with("plasma_"); };
    if (std::none_of(process.labels.begin(), process.labels.end(), is_plasmas)) return;
    std::map<LabelId, std::map<LabelId, Ns>> time_in_calls;
    const auto add = [&](TaskId caller, LabelId name, Ns time_ns) {
        if (caller && process.tasks.kind[caller] == TaskKind::Explicit && is_plasmas(process.kernel_of(caller)))
            time_in_calls[process.tasks.kernel[caller]][name] += time_ns;
    };
    for (const Thread& thread : process.threads) {
        for (const Region& call : thread.regions)
            add(thread.call_of(call).caller, call.name, call.interval.duration_ns());
        for (const FoldedCalls& calls : thread.folded_calls) add(calls.caller, calls.name, calls.estimated_ns);
    }
    for (const auto& [kernel, calls] : time_in_calls) {
        std::string& name = process.labels[kernel].name;
        const std::size_t place = name.find(" (");
        if (place == std::string::npos) continue;
        const auto longest = std::max_element(calls.begin(), calls.end(),
                                              [](const auto& a, const auto& b) { return a.second < b.second; });
        const std::string& call = process.labels[longest->first].name;
        name =
            fmt::format("{} ({}, {}", call.substr(call.rfind('_') + 1), name.substr(0, place), name.substr(place + 2));
    }
}

}  // namespace taskscope
