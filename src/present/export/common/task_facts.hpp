// What the trace says of one task beyond its times: attributes, fields and predecessors.
#pragma once

#include <fmt/format.h>

#include "engine/analysis/data_volumes.hpp"
#include "present/export/common/contents.hpp"

namespace taskscope::exporting {

struct TaskAttributeName {
    std::string_view name;
    TaskAttribute TaskTable::*column;
};

inline constexpr std::array<TaskAttributeName, 4> kAttributes{{{"priority", &TaskTable::priority},
                                                               {"iteration", &TaskTable::iteration},
                                                               {"sequence", &TaskTable::sequence},
                                                               {"flops", &TaskTable::flops}}};

struct NamedValue {
    std::string_view name;
    FieldValue value;
};

struct Predecessor {
    const ProcessContents* process = nullptr;
    TaskId task;
    bool of_end = false;                 // it holds up the end of the other task, and not its start
    std::optional<std::uint64_t> bytes;  // that messages carried from it

    std::uint64_t id() const { return process->id_of(task); }
};

// The ids of the predecessors that no arrow can show, since it would point back in time.
class BackwardEdges {
public:
    void add(const Predecessor& predecessor) { ids_[predecessor.of_end ? 1 : 0].push_back(predecessor.id()); }
    // `write(name, text)`
    template <typename Write>
    void flush(Write write) {
        for (const std::size_t of_end : {0U, 1U}) {
            if (!ids_[of_end].empty())
                write(of_end != 0 ? "ends_after" : "starts_after", fmt::format("{}", fmt::join(ids_[of_end], " ")));
            ids_[of_end].clear();
        }
    }

private:
    std::array<std::vector<std::uint64_t>, 2> ids_;
};

// Each answer lasts until the next question of its kind.
class TaskFacts {
public:
    // Without `with_edges`, no task has a predecessor.
    TaskFacts(const Contents& contents, bool with_edges);

    // Times of submission and readiness, the attributes above, and bytes of data, as far as they are known.
    std::span<const NamedValue> attributes(const ProcessContents& process, TaskId task);
    DataVolume volume(const ProcessContents& process, TaskId task);
    // The runtime's payload, then the hardware events that were counted.
    std::span<const NamedValue> fields(const ProcessContents& process, TaskId task);
    // "k=3 note=two words"
    std::string fields_as_text(const ProcessContents& process, TaskId task);

    // The edges that the summary counts, but for those from a process or a time that was not chosen.
    std::span<const Predecessor> predecessors(const ProcessContents& process, TaskId task);
    // Also control tasks and cancelled ones, which pass on an order that is no edge. `task` may be one of them.
    std::span<const Predecessor> predecessors_and_relays(const ProcessContents& process, TaskId task);
    // The cancelled tasks, and the control tasks that lie on some path between two counted or cancelled ones.
    Generator<TaskId> relays(const ProcessContents& process);

private:
    std::span<const Predecessor> collect(const ProcessContents& process, TaskId task, bool with_relays);
    const Column<TaskId, std::uint8_t>& relay_marks(const ProcessContents& process);

    bool with_edges_;
    std::vector<Grouped<TaskId, Predecessor>> remote_predecessors_;  // by process
    std::vector<std::optional<DataVolumes>> volumes_;                // likewise, once asked for
    std::vector<NamedValue> attributes_;
    std::vector<NamedValue> fields_;
    std::vector<Predecessor> predecessors_;
    const ProcessContents* marked_process_ = nullptr;
    Column<TaskId, std::uint8_t> relay_marks_;
};

// StarPU's form: "17", or "2_17" in a trace of several processes. Control tasks come after all others.
std::string job_id(const Contents& contents, const ProcessContents& process, TaskId task);

}  // namespace taskscope::exporting
