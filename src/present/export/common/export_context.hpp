// What every exporter is given.
#pragma once

#include "present/export/common/contents.hpp"
#include "present/timeline/classes.hpp"

namespace taskscope::exporting {

// Near the start of each export. By it, importers know our conventions, and a later export what it may replace.
inline constexpr std::string_view kSignature = "Written by taskscope";

struct ExportOptions {
    Mode colour_by = Mode::Kernel;
    bool safe_colours = false;
    bool edges = true;
    ContentsOptions contents;
};

class ExportContext {
public:
    // Throws InputError if the edges are too many to write.
    ExportContext(const OpenTrace& opened, const Summary& of, const ExportOptions& with);

    const OpenTrace& open;
    const Summary& summary;
    const ExportOptions options;
    const Contents contents;
    const Legend legend{summary};

    // The signature, and whether the absence of edges means anything.
    std::string signature() const;
    // "#rrggbb", as in the viewer.
    const std::string& colour_of(NameId name) const { return colours_[name]; }

private:
    Column<NameId, std::string> colours_;
};

}  // namespace taskscope::exporting
