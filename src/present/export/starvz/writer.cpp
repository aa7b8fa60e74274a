#include "present/export/starvz/writer.hpp"

#include <set>

#include "present/export/common/task_facts.hpp"
#include "present/export/rec/writer.hpp"

namespace taskscope::exporting {
namespace {

void write_data(const ExportContext& context, Output& output) {
    for (const ProcessContents& contents : context.contents.processes) {
        std::set<std::uint64_t> keys;
        for (const Datum& datum : contents.process.data) {
            if (!keys.insert(datum.key).second) continue;
            output.print("Handle: {:x}\n", datum.key);
            if (contents.process.rank) output.print("MPIRank: {}\n", *contents.process.rank);
            if (datum.bytes != 0) output.print("Size: {}\n", datum.bytes);
            output.write("\n");
        }
    }
}

// StarVZ takes each line with an arrow for two ids and nothing else. The kernels' names are in tasks.rec.
void write_graph(const ExportContext& context, Output& output) {
    const Contents& contents = context.contents;
    TaskFacts facts(contents, context.options.edges);
    const auto write_edges_to = [&](const ProcessContents& process, TaskId task) {
        const std::string id = job_id(contents, process, task);
        output.print("\t\"task_{}\"\n", id);
        for (const Predecessor& predecessor : facts.predecessors_and_relays(process, task)) {
            const std::string other = job_id(contents, *predecessor.process, predecessor.task);
            predecessor.of_end ? output.print("\t\"task_{}\" [end_dep=\"{}\"]\n", id, other)
                               : output.print("\t\"task_{}\"->\"task_{}\"\n", other, id);
        }
    };
    output.print("// {}\ndigraph G {{\n", context.signature());
    for (const ProcessContents& process : contents.processes) {
        for (const TaskId task : process.tasks()) write_edges_to(process, task);
        for (const TaskId relay : facts.relays(process)) write_edges_to(process, relay);
    }
    output.write("}\n");
}

}  // namespace

void write_starvz(const ExportContext& context, const std::filesystem::path& directory) {
    std::filesystem::create_directory(directory);
    for (const auto& [name, write] : {std::pair("paje.trace", &write_starpu_paje),
                                      {"tasks.rec", &write_plain_rec},
                                      {"data.rec", &write_data},
                                      {"dag.dot", &write_graph}}) {
        Output output(directory / name);
        write(context, output);
        output.finish();
    }
}

}  // namespace taskscope::exporting
