#include "present/export/common/export_context.hpp"

#include "base/text.hpp"
#include "present/timeline/palette.hpp"

namespace taskscope::exporting {
namespace {

// m readers before n others are m + n entries in the model, and m * n in a file.
constexpr std::uint64_t kMaxDenseEdges = 100'000'000;
constexpr std::uint64_t kMaxEdgesPerTask = 8;

}  // namespace

ExportContext::ExportContext(const OpenTrace& opened, const Summary& of, const ExportOptions& with)
    : open(opened),
      summary(of),
      options(with),
      contents(of.trace, opened.graph() ? std::span(opened.graph()->message_edges) : std::span<const MessageEdge>(),
               &opened, with.contents) {
    if (options.edges &&
        summary.edges.value_or(0) > std::max(kMaxDenseEdges, kMaxEdgesPerTask * summary.profile.tasks)) {
        throw InputError(
            "{} has {} edges, and an export takes at most {}, or {} a task; choose a window, or --no-edges",
            summary.trace.path, format_count(summary.edges.value_or(0)), format_count(kMaxDenseEdges),
            kMaxEdgesPerTask);
    }
    for (const SliceName& name : contents.names) {
        const Swatch& swatch = legend.of(Mode::Kernel)[legend.category_of_name(name.text) - kFirstClass];
        std::string_view colour =
            options.safe_colours && name.kind == SliceKind::Task ? "" : std::string_view(name.colour);
        if (colour.empty() && swatch.name == name.text)
            colour = options.safe_colours ? swatch.safe_colour : swatch.colour;
        if (colour.empty() && !options.safe_colours) colour = plasma_colour(name.text);
        colours_.push_back(std::string(colour.empty() ? safe_colour(colours_.size()) : colour));
    }
}

std::string ExportContext::signature() const {
    const bool edges_known = options.edges && summary.edges;
    return fmt::format("{}.{}", kSignature, edges_known ? "" : " Dependencies were not observed.");
}

}  // namespace taskscope::exporting
