#include "present/export/dot/writer.hpp"

#include "base/text.hpp"
#include "present/export/common/task_facts.hpp"

namespace taskscope::exporting {
namespace {

// In a label, Graphviz expands backslash sequences and HTML entities. It reads at most 16 KiB between two quotes.
std::string dot_string(std::string_view text) {
    constexpr std::size_t kMaxPiece = 8000;
    std::string result = "\"";
    std::size_t piece_start = 0;
    for (const char c : printable(text)) {
        const bool inside_character = (static_cast<unsigned char>(c) & 0xC0) == 0x80;
        if (result.size() - piece_start > kMaxPiece && !inside_character) piece_start = (result += "\" + \"").size();
        if (c == '"' || c == '\\') result += '\\';
        result += c;
        if (c == '&') result += "amp;";
    }
    return result + '"';
}

}  // namespace

void write_dot(const ExportContext& context, Output& output) {
    const Contents& contents = context.contents;
    TaskFacts facts(contents, context.options.edges);
    Column<NameId, std::string> looks;
    for (const NameId name : contents.names.ids()) {
        looks.push_back(
            fmt::format("label={}, fillcolor=\"{}\"", dot_string(contents.names[name].text), context.colour_of(name)));
    }
    const auto write_edges_to = [&](const ProcessContents& process, TaskId task) {
        for (const Predecessor& predecessor : facts.predecessors_and_relays(process, task)) {
            output.print("  \"task_{}\" -> \"task_{}\"", job_id(contents, *predecessor.process, predecessor.task),
                         job_id(contents, process, task));
            if (predecessor.bytes) output.print(" [bytes={}]", *predecessor.bytes);
            output.write(predecessor.of_end ? " [style=dashed];\n" : ";\n");
        }
    };
    output.print("// {}\ndigraph tasks {{\n  node [style=filled];\n", context.signature());
    for (const ProcessContents& process : contents.processes) {
        for (const TaskId task : process.tasks()) {
            output.print("  \"task_{}\" [{}", job_id(contents, process, task),
                         looks[contents.kernel_name(process, task)]);
            if (process.process.unobserved.times.empty())
                output.print(", duration_ns={}", process.process.own_ns(task));
            if (const std::string fields = facts.fields_as_text(process, task); !fields.empty())
                output.print(", tooltip={}", dot_string(fields));
            output.write("];\n");
            write_edges_to(process, task);
        }
        for (const TaskId relay : facts.relays(process)) {
            output.print("  \"task_{}\" ", job_id(contents, process, relay));
            process.process.tasks.kind[relay] == TaskKind::Cancelled
                ? output.print("[label={}, style=dashed, cancelled=true];\n",
                               dot_string(process.process.kernel_of(relay).name))
                : output.write("[shape=point];\n");
            write_edges_to(process, relay);
        }
    }
    output.write("}\n");
}

}  // namespace taskscope::exporting
