#include "trace/import/common/dot_reader.hpp"
#include "trace/import/common/words.hpp"
#include "trace/import/parsec/reader.hpp"
#include "trace/import/parsec/task_key.hpp"

namespace taskscope::import::parsec {
namespace {

// 3 for "run-3.dot".
std::optional<int> rank_in_name(std::string_view path) {
    const auto number = trailing_number(path.substr(0, path.rfind(".dot")));
    return number && *number < kMaxProcesses ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// In "tpid=2:tcid=1:tcname=TaskRecv:tid=6".
std::string_view tooltip_value(std::string_view tooltip, std::string_view name) {
    while (!tooltip.empty()) {
        std::string_view value = take_until(tooltip, ':');
        if (take_until(value, '=') == name) return value;
    }
    return {};
}

}  // namespace

bool recognises_graph(std::string_view head) {
    return is_dot(head) && (contains(head, "tooltip=\"tpid=") || (contains(head, "=>") && !contains(head, "\"task_")));
}

GraphReader::NodeId GraphReader::node(std::string_view name) {
    return find_or_add(node_ids_, name, [&] { return tasks_.add({}); });
}

TaskRef GraphReader::find_task(std::string_view tooltip, std::optional<int> rank) {
    const auto taskpool = parse_number<std::uint32_t>(tooltip_value(tooltip, "tpid"));
    const auto id = parse_number<std::uint64_t>(tooltip_value(tooltip, "tid"));
    if (!taskpool || !id) return {};
    const std::string_view task_class = tooltip_value(tooltip, "tcname");
    const std::uint64_t key = task_key(*taskpool, task_class, *id);
    if (alone_) {
        ProcessDraft& process = draft_.process_with_rank(rank);
        const TaskId task = process.task_with(key);
        process.give_body(task, draft_.name(task_class));
        process.task(task).finished = true;
        return {process.index, task};
    }
    if (const ProcessDraft* process = draft_.find_rank(rank)) return {process->index, process->find_task(key)};
    for (const ProcessDraft& process : draft_.processes) {
        if (const TaskId task = process.find_task(key)) return {process.index, task};
    }
    return {};
}

void GraphReader::read(InputFile& file) {
    ++files_;
    const std::optional<int> rank = rank_in_name(file.path());
    std::uint64_t nodes = 0;
    const std::size_t first_edge = open_edges_.size();
    std::size_t line = 0;
    const auto place = [&] { return fmt::format("{}:{}", file.path(), line); };
    const auto add = [&](const DotStatement& statement) {
        line = statement.line;
        for (std::size_t i = 1; i < statement.nodes.size(); ++i)
            open_edges_.emplace_back(node(statement.nodes[i - 1]), node(statement.nodes[i]));
        const std::string_view tooltip = statement.attribute("tooltip");
        if (statement.nodes.size() > 1 || tooltip.empty()) return;
        ++nodes;
        const TaskRef task = find_task(tooltip, rank);
        if (!task.task) return draft_.note(AnomalyKind::Gap, "tasks of the graph that are in no profile", place);
        tasks_[node(statement.nodes.front())] = task;
    };
    read_within_limits([&] { read_dot(file, draft_, add); }, place);
    draft_.count("nodes of the graph", nodes);
    draft_.count("edges of the graph", open_edges_.size() - first_edge);
    // Two ranks may each have a task of one name, so what this file can settle is settled now.
    const auto settle = [&](const std::pair<NodeId, NodeId>& edge) {
        const TaskRef from = tasks_[edge.first];
        const TaskRef to = tasks_[edge.second];
        if (from.task && to.task) draft_.add_edge(from, to);
        return from.task && to.task;
    };
    open_edges_.erase(
        std::remove_if(open_edges_.begin() + static_cast<std::ptrdiff_t>(first_edge), open_edges_.end(), settle),
        open_edges_.end());
}

void GraphReader::finish() {
    draft_.source.producer = "PaRSEC";
    draft_.runtime = {.name = "PaRSEC"};
    std::uint64_t dangling = 0;
    for (const auto& [from, to] : open_edges_) {
        if (tasks_[from].task && tasks_[to].task) {
            draft_.add_edge(tasks_[from], tasks_[to]);
        } else {
            ++dangling;
        }
    }
    draft_.note(
        AnomalyKind::Gap, "edges to or from tasks that are not in the files read, such as other ranks'; dropped",
        [&] { return draft_.path; }, dangling);
    if (alone_) {
        if (std::none_of(tasks_.begin(), tasks_.end(), [](const TaskRef& ref) { return static_cast<bool>(ref.task); }))
            throw InputError("{} is not a trace: it is a graph, but not one of StarPU's or PaRSEC's tasks",
                             draft_.path);
        draft_.unobserved.times = draft_.unobserved.transfers = "a graph alone holds no times";
    } else if (files_ < draft_.processes.size()) {
        draft_.unobserved.edges =
            "a .prof holds no dependencies; they are in the .dot file that PaRSEC can write for each rank";
    } else if (draft_.knows_name("dtd_data_flush") || draft_.knows_name("parsec_dtd_data_flush")) {
        draft_.source.warnings.emplace_back(
            "PaRSEC's graph of inserted tasks lacks the edges from readers to the next writer; the critical path may "
            "be too short");
    }
}

}  // namespace taskscope::import::parsec
