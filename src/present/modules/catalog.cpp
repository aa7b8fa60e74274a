#include "present/modules/catalog.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>

#include "base/error.hpp"

namespace taskscope::modules {
namespace {

namespace fs = std::filesystem;

Module load_file(const fs::path& file) {
    void* library = dlopen(fs::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw InputError("cannot load the module {}", dlerror());
    const auto describe =
        reinterpret_cast<decltype(&taskscope_module_describe)>(dlsym(library, "taskscope_module_describe"));
    if (describe == nullptr)
        throw InputError("{} is no module: it does not export taskscope_module_describe", file.string());
    const taskscope_module* described = describe();
    if (described == nullptr || described->size < offsetof(taskscope_module, init))
        throw InputError("{} is no module: set `size` to sizeof(taskscope_module) in its description", file.string());
    Module module{file};
    std::memcpy(&module.entry_points, described, std::min<std::size_t>(described->size, sizeof module.entry_points));
    if (described->name == nullptr || *described->name == '\0' || std::strpbrk(described->name, ":/") != nullptr)
        throw InputError("{} is no module: it needs a name, without ':' or '/'", file.string());
    module.name = described->name;
    if (described->description != nullptr) module.description = described->description;
    return module;
}

std::vector<fs::path> search_path(const fs::path& own_directory) {
    std::vector<fs::path> directories;
    const char* setting = std::getenv(kPathVariable);
    std::istringstream list(setting != nullptr ? setting : "");
    for (std::string directory; std::getline(list, directory, ':');) {
        if (!directory.empty()) directories.emplace_back(directory);
    }
    directories.push_back(own_directory);
    return directories;
}

Module load_named(const std::string& name, const fs::path& own_directory) {
    const Catalog catalog = load_catalog(own_directory);
    std::vector<std::string> names;
    for (const Module& module : catalog.modules) {
        if (module.name == name) return module;
        names.push_back(module.name);
    }
    throw InputError("there is no module '{}'; there are: {}{}", name,
                     names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")),
                     catalog.failures.empty() ? "" : ". `taskscope modules` tells why others did not load");
}

}  // namespace

Catalog load_catalog(const fs::path& own_directory) {
    Catalog catalog{search_path(own_directory)};
    std::set<std::string> names;
    for (const fs::path& directory : catalog.directories) {
        std::error_code error;
        const std::set<fs::path> files(fs::directory_iterator(directory, error), {});
        if (error) catalog.failures.push_back(fmt::format("cannot list {}: {}", directory.string(), error.message()));
        for (const fs::path& file : files) {
            if (file.extension() != ".so") continue;
            try {
                Module module = load_file(file);
                if (names.insert(module.name).second) catalog.modules.push_back(std::move(module));
            } catch (const InputError& failure) {
                catalog.failures.emplace_back(failure.what());
            }
        }
    }
    return catalog;
}

Module load_choice(const std::string& choice, const fs::path& own_directory) {
    const std::size_t colon = choice.find(':');
    const std::string name = choice.substr(0, colon);
    const bool is_path = name.find('/') != std::string::npos || name.ends_with(".so");
    Module module = is_path ? load_file(name) : load_named(name, own_directory);
    if (colon != std::string::npos) module.argument = choice.substr(colon + 1);
    return module;
}

}  // namespace taskscope::modules
