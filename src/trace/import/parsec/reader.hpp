// PaRSEC's binary profile and its task graph: one file of each for every rank.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::parsec {

bool recognises_profile(std::string_view head);
// Throws InputError.
void read_profile(InputFile& file, Draft& draft);
// After the last profile: makes ranks of the processes, if they exchanged messages.
void describe_job(Draft& draft);

bool recognises_graph(std::string_view head);

// Reads the graphs after the profiles, if there are any. An edge may name a task that only a later file defines.
class GraphReader {
public:
    explicit GraphReader(Draft& draft) : draft_(draft), alone_(draft.processes.empty()) {}

    void read(InputFile& file);  // throws InputError
    void finish();

private:
    using NodeId = Id<struct NodeTag>;

    NodeId node(std::string_view name);
    TaskRef find_task(std::string_view tooltip, std::optional<int> rank);

    Draft& draft_;
    bool alone_;
    std::size_t files_ = 0;
    TextMap<NodeId> node_ids_;
    Column<NodeId, TaskRef> tasks_;
    std::vector<std::pair<NodeId, NodeId>> open_edges_;
};

}  // namespace taskscope::import::parsec
