#include "engine/analysis/kernel_ids.hpp"

#include <fmt/core.h>
#include <charconv>
#include <map>
#include <optional>

namespace taskscope {
namespace {

struct CodePlace {
    std::string_view function;
    std::string_view file;  // or module
    std::uint64_t position = 0;
};

// "function (file:line)" or "function (module+0x1f)"; the function and its brackets may be missing.
std::optional<CodePlace> code_place_in(std::string_view name) {
    CodePlace place;
    if (const std::size_t bracket = name.rfind(" ("); bracket != std::string_view::npos && name.ends_with(')')) {
        place.function = name.substr(0, bracket);
        name = name.substr(bracket + 2, name.size() - bracket - 3);
    }
    const std::size_t mark = name.find_last_of(":+");
    if (mark == std::string_view::npos) return std::nullopt;
    const bool is_offset = name.substr(mark).starts_with("+0x");
    place.file = name.substr(0, mark);
    if (!is_offset && (name[mark] != ':' || place.file.find('.') == std::string_view::npos)) return std::nullopt;
    const std::string_view digits = name.substr(mark + (is_offset ? 3 : 1));
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), place.position, is_offset ? 16 : 10);
    return error == std::errc() && end == digits.end() ? std::optional(place) : std::nullopt;
}

}  // namespace

std::vector<std::string> ids_of(std::span<const std::string_view> names) {
    std::vector<std::string> ids(names.begin(), names.end());
    std::map<std::string_view, std::map<std::string_view, std::multimap<std::uint64_t, std::size_t>>> by_function;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const auto place = code_place_in(names[i]))
            by_function[place->function][place->file].emplace(place->position, i);
    }
    for (const auto& [function, by_file] : by_function) {
        for (const auto& [file, in_order] : by_file) {
            const std::string stem = function.empty()     ? std::string(file)
                                     : by_file.size() > 1 ? fmt::format("{}@{}", function, file)
                                                          : std::string(function);
            std::size_t number = 0;
            for (const auto& [position, i] : in_order) ids[i] = fmt::format("{}#{}", stem, ++number);
        }
    }
    return ids;
}

}  // namespace taskscope
