// What tables are made from. Each part is worked out only if a table or column needs it.
#pragma once

#include "present/export/common/export_context.hpp"

namespace taskscope::exporting {

class TableSource {
public:
    // For `on_path`, the trace must have been opened with `timeline`.
    explicit TableSource(const OpenTrace& opened, const Summary* known = nullptr) : open(opened), summary_(known) {}
    explicit TableSource(const ExportContext& known) : open(known.open), summary_(&known.summary), context_(&known) {}

    const Summary& summary() const { return summary_ != nullptr ? *summary_ : own_summary_(); }
    const ExportContext& context() const { return context_ != nullptr ? *context_ : *own_context_(); }
    // Without the edges between ranks, and the graphs.
    const Contents& outline() const { return context_ != nullptr ? context_->contents : *own_outline_(); }

    const OpenTrace& open;

private:
    const Summary* summary_;
    const ExportContext* context_ = nullptr;
    Lazy<Summary> own_summary_{[this] { return summarise(open, Depth::Figures); }};
    Lazy<std::unique_ptr<ExportContext>> own_context_{
        [this] { return std::make_unique<ExportContext>(open, summary(), ExportOptions()); }};
    Lazy<std::unique_ptr<Contents>> own_outline_{[this] {
        return std::make_unique<Contents>(open.trace, std::span<const MessageEdge>(), nullptr, ContentsOptions());
    }};
};

}  // namespace taskscope::exporting
