#include "record/symbols/type_names.hpp"

#include <cxxabi.h>
#include <fmt/core.h>
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

namespace taskscope::symbols {
namespace {

constexpr std::string_view kTypePrefix = "_ZTS";

// Those of the first template that it names.
std::vector<std::string_view> template_arguments(std::string_view type) {
    std::vector<std::string_view> arguments;
    std::size_t start = type.find('<');
    int depth = 0;
    for (std::size_t i = start; i < type.size(); ++i) {
        if (type[i] == '<' || type[i] == '(') ++depth;
        if (type[i] == '>' || type[i] == ')') --depth;
        if (depth > 1 || (depth == 1 && type[i] != ',')) continue;
        std::string_view argument = type.substr(start + 1, i - start - 1);
        while (argument.starts_with(' ')) argument.remove_prefix(1);
        for (const std::string_view ending : {" ", "&", "*", " const"}) {
            if (argument.ends_with(ending)) argument.remove_suffix(ending.size());
        }
        arguments.push_back(argument);
        start = i;
        if (depth == 0) break;
    }
    return arguments;
}

bool is_built_in(std::string_view type) {
    constexpr std::string_view kWords[] = {"bool", "char",  "short",  "int",  "long",  "unsigned",
                                           "void", "float", "double", "true", "false", "signed"};
    return type.empty() || (type.front() >= '0' && type.front() <= '9') ||
           std::find(std::begin(kWords), std::end(kWords), type.substr(0, type.find(' '))) != std::end(kWords);
}

// The last argument, at any depth, that belongs to no library: a body follows its range. Empty if there is none.
std::string_view users_type(std::string_view type, int levels = 16) {
    if (is_built_in(type) || levels == 0) return {};
    if (!type.starts_with("tbb::") && !type.starts_with("std::") && !type.starts_with("__")) return type;
    std::string_view found;
    for (const std::string_view argument : template_arguments(type)) {
        if (const std::string_view own = users_type(argument, levels - 1); !own.empty()) found = own;
    }
    return found;
}

std::string_view construct_of(std::string_view task_type) {
    constexpr std::pair<std::string_view, std::string_view> kConstructs[] = {
        {"start_for", "parallel_for"},
        {"start_reduce", "parallel_reduce"},
        {"start_deterministic_reduce", "parallel_deterministic_reduce"},
        {"start_scan", "parallel_scan"},
        {"function_task", "task_group"},
        {"function_stack_task", "task_group"},
        {"function_invoker", "parallel_invoke"},
        {"stage_task", "parallel_pipeline"},
        {"apply_body_task_bypass", "flow graph node"},
        {"forward_task_bypass", "flow graph forwarding"}};
    std::string_view name = task_type.substr(0, task_type.find('<'));
    name.remove_prefix(name.rfind(':') + 1);
    for (const auto& [type, construct] : kConstructs) {
        if (name == type) return construct;
    }
    return name;
}

}  // namespace

std::string name_by_type(const std::string& text) {
    if (!text.starts_with(kTypePrefix)) return text;
    std::string mangled = text.substr(kTypePrefix.size());
    const std::unique_ptr<char, void (*)(void*)> spelled(
        abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
    if (!spelled) return mangled;
    std::string type = spelled.get();
    constexpr std::string_view kUnnamedScope = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = type.find(kUnnamedScope)) != std::string::npos;)
        type.erase(at, kUnnamedScope.size());
    if (!type.starts_with("tbb::") && !type.starts_with("__pstl::")) return type;
    const std::string_view own = users_type(type);
    return own.empty() ? std::string(construct_of(type)) : fmt::format("{}: {}", construct_of(type), own);
}

}  // namespace taskscope::symbols
