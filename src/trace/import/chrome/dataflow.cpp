#include "trace/import/chrome/dataflow.hpp"

#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

// "^node" only orders, and "node:1" is its second output.
std::uint64_t node_of(std::string_view name) {
    if (name.starts_with('^')) name.remove_prefix(1);
    return TextHash()(take_until(name, ':'));
}

}  // namespace

std::uint64_t Dataflow::add(const Event& operation) {
    const std::uint64_t task = outputs_.size();
    outputs_.push_back({task, node_of(operation.argument("name"))});
    for (const Argument& argument : operation.arguments) {
        if (argument.name.starts_with("input") && trailing_number(argument.name))
            inputs_.push_back({task, node_of(argument.value)});
    }
    return task;
}

// A node in a loop runs many times: an input is its latest run that had ended.
bool Dataflow::add_edges(ProcessDraft& process, Draft& draft, const std::string& path) {
    const auto extent_of = [&](const Use& use) { return process.task(process.find_task(use.task)).extent; };
    const auto order_of = [&](const Use& use) { return std::pair(use.node, extent_of(use).end_ns); };
    for (Pile<Use>* uses : {&outputs_, &inputs_})
        uses->erase_if([&](const Use& use) { return !process.find_task(use.task); });
    sort_by(outputs_, order_of);
    for (const Use& input : inputs_) {
        const Use* later = std::partition_point(outputs_.begin(), outputs_.end(), [&](const Use& output) {
            return order_of(output) <= std::pair(input.node, extent_of(input).begin_ns);
        });
        if (later != outputs_.begin() && later[-1].node == input.node && later[-1].task != input.task) {
            process.edges.push_back({process.find_task(later[-1].task), process.find_task(input.task)});
        } else {
            draft.note(AnomalyKind::Ignored, "inputs from no operation that had ended", [&] { return path; });
        }
    }
    return !inputs_.empty();
}

}  // namespace taskscope::import::chrome
