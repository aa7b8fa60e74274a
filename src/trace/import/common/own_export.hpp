// What taskscope's own exports carry, under the same names in each format.
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

// Takes "priority", "iteration", "sequence", "flops", "submit_ns" and "ready_ns"; ignores other names.
void set_task_detail(ProcessDraft& process, TaskId task, std::string_view name, std::int64_t value);

// Such a counter was derived from the tasks, and not recorded.
bool is_derived_counter(std::string_view name);

// What a worker did between tasks, if the model has a state for it.
std::optional<StateKind> state_of_activity(std::string_view name);

// Edges between tasks that are numbered across all processes, and may be named before they appear.
class NumberedTasks {
public:
    // Adds the task the first time.
    TaskId task(ProcessDraft& process, std::uint64_t number, NameId kernel);
    void add_edge(std::uint64_t predecessor, TaskRef successor, bool at_end);
    void resolve_edges(Draft& draft);

private:
    struct Pending {
        std::uint64_t predecessor;
        TaskRef successor;
        bool at_end;
    };

    tsl::robin_map<std::uint64_t, TaskRef, MixedHash> tasks_;
    Pile<Pending> edges_;
};

}  // namespace taskscope::import
