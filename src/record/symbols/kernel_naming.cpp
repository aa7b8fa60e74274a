#include "record/symbols/kernel_naming.hpp"

#include <fmt/core.h>

namespace taskscope::symbols {
namespace {

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string file_and_line(const SourcePlace& place) {
    return place.file.empty() || place.line == 0 ? "" : fmt::format("{}:{}", base_name(place.file), place.line);
}

std::string module_and_offset(const CodeDescription& code) {
    return fmt::format("{}+{:#x}", base_name(code.module), code.offset);
}

}  // namespace

KernelName name_kernel(const NameDescription& name) {
    const CodeDescription& code = name.function.module.empty() ? name.site : name.function;
    KernelName label{name.text, file_and_line(name.function.place), file_and_line(name.site.place)};
    // The outlined code of a directive starts at the directive; the call that creates it may be inlined or merged.
    const bool directive = name.function.place.outlined;
    if (directive && !label.source.empty()) label.site = label.source;
    if (label.source.empty() && (directive || name.function.module.empty())) label.source = label.site;
    if (!label.name.empty() || code.module.empty()) return label;

    // In a stripped library, only the exported function that creates the task still has a name.
    const std::string& function = code.place.function.empty() ? name.site.place.function : code.place.function;
    const bool whole_function = !name.function.place.function.empty() && !directive;
    // In PLASMA, each of these creates the tasks of one kernel.
    constexpr std::string_view kPlasmaPrefix = "plasma_core_omp_";
    if (function.starts_with(kPlasmaPrefix)) {
        label.name = function.substr(kPlasmaPrefix.size());
    } else if (function.empty()) {
        label.name = label.source.empty() ? module_and_offset(code) : label.source;
    } else if (!label.source.empty()) {
        label.name = fmt::format("{} ({})", function, label.source);
    } else {
        label.name = whole_function ? function : fmt::format("{} ({})", function, module_and_offset(code));
    }
    return label;
}

}  // namespace taskscope::symbols
