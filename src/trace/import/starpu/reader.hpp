// The task list and the task graph that starpu_fxt_tool writes. Each adds to what the draft already holds.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::starpu {

bool recognises_tasks(std::string_view head);
// `graph_follows` tells whether a dag.dot will supply the dependencies between tags. Throws InputError.
void read_tasks(InputFile& file, Draft& draft, bool graph_follows);

// With `alone`, the graph is also the only source of tasks. Throws InputError.
void read_graph(InputFile& file, Draft& draft, bool alone);

}  // namespace taskscope::import::starpu
