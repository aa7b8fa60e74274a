// Finds and loads analysis modules.
#pragma once

#include <taskscope/module.h>
#include <filesystem>
#include <string>
#include <vector>

namespace taskscope::modules {

inline constexpr const char* kPathVariable = "TASKSCOPE_MODULE_PATH";

// Its library stays loaded until the program ends.
struct Module {
    std::filesystem::path file;
    std::string name;
    std::string description;
    taskscope_module entry_points{};
    std::string argument;
};

struct Catalog {
    std::vector<std::filesystem::path> directories;
    std::vector<Module> modules;        // of two with one name, the one found first
    std::vector<std::string> failures;  // a message for each library that is no module
};

// Loads every *.so in the directories of TASKSCOPE_MODULE_PATH, then in `own_directory`.
Catalog load_catalog(const std::filesystem::path& own_directory);

// `choice` is NAME[:ARGUMENT], or the same with a path that has a slash or ends in .so. Throws InputError.
Module load_choice(const std::string& choice, const std::filesystem::path& own_directory);

}  // namespace taskscope::modules
