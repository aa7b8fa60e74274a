// Nodes are "task_JOB", "tag_HEX" and "mpi_TAG_NUMBER". A dashed "tag -> task -> tag" says that the task carries
// the tag.
#include "trace/import/common/dot_reader.hpp"
#include "trace/import/starpu/job_id.hpp"
#include "trace/import/starpu/messages.hpp"
#include "trace/import/starpu/reader.hpp"

namespace taskscope::import::starpu {
namespace {

class GraphReader {
public:
    GraphReader(InputFile& file, Draft& draft, bool alone) : file_(file), draft_(draft), alone_(alone) {
        own_ = draft.recognise_own_export(file.head().substr(0, file.head().find('\n')));
    }

    void read() {
        read_within_limits(
            [&] {
                read_dot(file_, draft_, [&](const DotStatement& statement) { add(statement); });
                resolve_tags();
                unlinked_ = add_edges_between_ranks(messages_, draft_);
            },
            [&] { return place(); });
        if (!own_ && !any_task_ && any_other_) {
            throw InputError("{} is not a trace: it is a graph, but not one of StarPU's or PaRSEC's tasks",
                             file_.path());
        }
        draft_.count("edges of the graph", edges_);
        if (!own_) {
            draft_.source.producer = "StarPU";
            say_what_messages_lack();
            if (!draft_.runtime) draft_.runtime = {.name = "StarPU"};
        }
        if (alone_) draft_.unobserved.times = draft_.unobserved.transfers = "a graph alone holds no times";
    }

private:
    using TagId = Id<struct TagTag>;

    // Either a task or a tag.
    struct Node {
        TaskRef task;
        TagId tag;
    };

    struct TagCarriers {
        std::optional<int> rank;
        std::vector<TaskRef> tasks;
    };

    std::string place() const { return fmt::format("{}:{}", file_.path(), line_); }

    void say_what_messages_lack() {
        const std::uint64_t linked = messages_.size() - unlinked_;
        const std::uint64_t sent = std::max(messages_.size(), draft_.links.size());
        draft_.unobserved.edges = sent > 0 && linked == 0 ? "dag.dot does not say which tasks the messages join" : "";
        if (linked == 0 || linked == sent) return;
        draft_.source.warnings.push_back(
            fmt::format("{} of {} messages join no tasks in dag.dot, so the critical path does not follow them",
                        sent - linked, sent));
    }

    // False unless the edge joins a task and a message.
    bool add_message_end(std::string_view from, std::string_view to) {
        const bool sends = to.starts_with("mpi_");
        const auto other = sends || from.starts_with("mpi_") ? node(sends ? from : to) : std::nullopt;
        if (!other || other->tag) return false;
        const std::size_t index = find_or_add(message_ids_, sends ? to : from, [&] {
            messages_.emplace_back();
            return messages_.size() - 1;
        });
        (sends ? messages_[index].before : messages_[index].after).push_back(other->task);
        return true;
    }

    std::optional<Node> node(std::string_view name) {
        if (name.starts_with("task_")) {
            const auto id = JobId::parse(name.substr(5));
            any_task_ = any_task_ || id;
            return id ? std::optional(Node{id->task_in(draft_)}) : std::nullopt;
        }
        if (!name.starts_with("tag_")) return std::nullopt;
        any_task_ = true;
        return Node{.tag = find_or_add(tag_ids_, name, [&] {
                        std::string_view rest = name.substr(4);
                        return tags_.add(
                            {contains(rest, "_") ? parse_number<int>(take_until(rest, '_')) : std::nullopt});
                    })};
    }

    void add(const DotStatement& statement) {
        line_ = statement.line;
        const std::vector<std::string>& names = statement.nodes;
        if (names.size() == 1) return describe(statement);
        for (std::size_t i = 1; i < names.size(); ++i) {
            ++edges_;
            if (add_message_end(names[i - 1], names[i])) continue;
            const auto from = node(names[i - 1]);
            const auto to = node(names[i]);
            if (!from || !to) {
                any_other_ = true;
                draft_.note(AnomalyKind::Ignored, "edges of nodes that are neither tasks nor tags",
                            [&] { return place(); });
            } else if (names.size() == 3 && names[0] == names[2] && from->tag && !to->tag) {
                tags_[from->tag].tasks.push_back(to->task);
                ++edges_;
                return;
            } else if (from->tag || to->tag) {
                tag_edges_.push_back({*from, *to});
            } else {
                draft_.add_edge(from->task, to->task, own_ && statement.attribute("style") == "dashed");
            }
        }
    }

    void describe(const DotStatement& statement) {
        const auto described = node(statement.nodes.front());
        any_other_ = any_other_ || !described;
        if (auto awaited = JobId::parse(statement.attribute("end_dep")); awaited && described && !described->tag) {
            if (!awaited->rank) awaited->rank = draft_.processes[described->task.process].description.rank;
            draft_.add_edge(awaited->task_in(draft_), described->task, true);
        }
        std::string label(statement.attribute("label"));
        if (!described || described->tag) return;
        ProcessDraft& process = draft_.processes[described->task.process];
        TaskKind& kind = process.task(described->task.task).kind;
        if (process.description.rank && label == kJoinName && kind == TaskKind::Control) kind = TaskKind::Join;
        if (!alone_ || label.empty() || label.starts_with("_starpu")) return;
        for (std::size_t at = 0; own_ && (at = label.find("&amp;", at)) != std::string::npos;) label.erase(++at, 4);
        if (own_ && statement.attribute("cancelled") == "true")
            return process.cancel(described->task.task, draft_.name(label));
        process.give_body(described->task.task, draft_.name(label));
        process.task(described->task.task).finished = true;
        if (own_) process.set_fields(described->task.task, statement.attribute("tooltip"));
    }

    const Interval& extent_of(TaskRef task) { return draft_.processes[task.process].task(task.task).extent; }

    std::span<const TaskRef> tasks_of(const Node& end) const {
        return end.tag ? std::span(tags_[end.tag].tasks) : std::span(&end.task, 1);
    }

    void resolve_tags() {
        for (TagCarriers& tag : tags_) {
            // The program may complete a tag itself; it still passes on what it waited for.
            ProcessDraft& process = draft_.process_with_rank(tag.rank);
            if (tag.tasks.empty()) tag.tasks.push_back({process.index, process.add_task({})});
            std::sort(tag.tasks.begin(), tag.tasks.end());
            tag.tasks.erase(std::unique(tag.tasks.begin(), tag.tasks.end()), tag.tasks.end());
            sort_by(tag.tasks, [&](TaskRef task) { return extent_of(task).end_ns; });
        }
        const auto key = [](const std::pair<Node, Node>& edge) {
            return std::tuple(edge.first.tag, edge.first.task, edge.second.tag, edge.second.task);
        };
        sort_by(tag_edges_, key);
        for (std::size_t i = 0; i < tag_edges_.size(); ++i) {
            if (i == 0 || key(tag_edges_[i - 1]) != key(tag_edges_[i]))
                connect(tasks_of(tag_edges_[i].first), tasks_of(tag_edges_[i].second));
        }
    }

    // Where a tag is used again, each task waited for the carrier that had ended last.
    void connect(std::span<const TaskRef> predecessors, std::span<const TaskRef> successors) {
        if (predecessors.size() == 1 && successors.size() == 1) return draft_.add_edge(predecessors[0], successors[0]);
        if (alone_) {
            return draft_.note(AnomalyKind::Repaired,
                               "edges of tags that several tasks carry; dropped for want of times",
                               [&] { return file_.path(); });
        }
        for (const TaskRef successor : successors) {
            const auto later = std::partition_point(predecessors.begin(), predecessors.end(), [&](TaskRef task) {
                return extent_of(task).end_ns <= extent_of(successor).begin_ns;
            });
            if (later != predecessors.begin() && *(later - 1) != successor) draft_.add_edge(*(later - 1), successor);
        }
    }

    InputFile& file_;
    Draft& draft_;
    bool alone_;
    bool own_ = false;
    bool any_task_ = false;
    bool any_other_ = false;
    std::size_t line_ = 0;
    TextMap<TagId> tag_ids_;
    Column<TagId, TagCarriers> tags_;
    std::vector<std::pair<Node, Node>> tag_edges_;
    std::uint64_t edges_ = 0;
    TextMap<std::size_t> message_ids_;
    std::vector<MessageNode> messages_;
    std::uint64_t unlinked_ = 0;
};

}  // namespace

void read_graph(InputFile& file, Draft& draft, bool alone) { GraphReader(file, draft, alone).read(); }

}  // namespace taskscope::import::starpu
