#include "record/symbols/kernel_naming.hpp"

#include <fmt/core.h>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "record/symbols/type_names.hpp"

namespace taskscope::symbols {
namespace {

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string end_of_path(const std::string& file, std::size_t directories) {
    const std::string path = std::filesystem::path(file).lexically_normal();
    std::size_t slash = path.rfind('/');
    for (; directories > 0 && slash != std::string::npos && slash > 0; --directories)
        slash = path.rfind('/', slash - 1);
    return path.substr(slash + 1);
}

std::string file_and_line(const CodeDescription& code) {
    const SourcePlace& place = code.place;
    return place.file.empty() || place.line == 0
               ? ""
               : fmt::format("{}:{}", end_of_path(place.file, code.directories), place.line);
}

std::string module_and_offset(const CodeDescription& code) {
    return fmt::format("{}+{:#x}", base_name(code.module), code.offset);
}

// The function of a task of PLASMA 2 is CORE_dgemm_quark, or its alias with a P in front. Empty for any other.
std::string_view plasma2_kernel(std::string_view function) {
    constexpr std::string_view kPrefix = "CORE_";
    constexpr std::string_view kSuffix = "_quark";
    if (function.starts_with('P')) function.remove_prefix(1);
    if (!function.starts_with(kPrefix)) return {};
    function.remove_prefix(kPrefix.size());
    return function.ends_with(kSuffix) ? function.substr(0, function.size() - kSuffix.size()) : "";
}

}  // namespace

KernelName name_kernel(const NameDescription& name) {
    const CodeDescription& code = name.function.module.empty() ? name.site : name.function;
    KernelName label{name_by_type(name.text), file_and_line(name.function), file_and_line(name.site)};
    // The outlined code of a directive starts at the directive; the call that creates it may be inlined or merged.
    const bool directive = name.function.place.outlined;
    if (directive && !label.source.empty()) label.site = label.source;
    if (label.source.empty() && (directive || name.function.module.empty())) label.source = label.site;
    if (!label.name.empty() || code.module.empty()) return label;

    // In a stripped library, only the exported function that creates the task still has a name.
    // And code that was outlined from a template may know its instance only by its caller.
    const bool by_site = code.place.function.empty() ||
                         (directive && code.place.function == without_template_arguments(name.site.place.function));
    const std::string& function = by_site ? name.site.place.function : code.place.function;
    const bool whole_function = !name.function.place.function.empty() && !directive;
    // In PLASMA, each of these creates the tasks of one kernel.
    constexpr std::string_view kPlasmaPrefix = "plasma_core_omp_";
    if (function.starts_with(kPlasmaPrefix)) {
        label.name = function.substr(kPlasmaPrefix.size());
    } else if (const std::string_view kernel = plasma2_kernel(function); !kernel.empty()) {
        label.name = kernel;
    } else if (function.empty()) {
        label.name = label.source.empty() ? module_and_offset(code) : label.source;
    } else if (!label.source.empty()) {
        label.name = fmt::format("{} ({})", function, label.source);
    } else {
        label.name = whole_function ? function : fmt::format("{} ({})", function, module_and_offset(code));
    }
    return label;
}

void tell_files_apart(std::span<NameDescription* const> names) {
    constexpr std::size_t kMostDirectories = 8;
    std::map<std::string, std::vector<NameDescription*>> namesakes;
    for (NameDescription* name : names) namesakes[name_kernel(*name).name].push_back(name);
    for (const auto& [text, group] : namesakes) {
        const auto distinct_files = [&, &group = group](std::size_t directories) {
            std::set<std::string> files;
            for (const NameDescription* name : group)
                files.insert(end_of_path((name->function.place.file.empty() ? name->site : name->function).place.file,
                                         directories));
            return files.size();
        };
        std::size_t directories = 0;
        for (const std::size_t all = distinct_files(kMostDirectories); distinct_files(directories) < all;)
            ++directories;
        for (NameDescription* name : group) name->function.directories = name->site.directories = directories;
    }
}

}  // namespace taskscope::symbols
