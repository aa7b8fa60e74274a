// The command line that a compiler gave to its linker.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace taskscope::relink {

using Words = std::vector<std::string>;

// With the contents of each @FILE in its place.
Words expand_response_files(const Words& words);
std::string response_file_of(const Words& words);

bool makes_a_program(const Words& words);  // and no library or object
// Without the options that strip symbols, or make them local.
Words keeping_symbols(const Words& words);
std::string output_of(const Words& words);

// The one that the compiler would have taken, had it not been shown `own_directory`. Throws InputError.
std::string find_tool(const std::string& name, const std::filesystem::path& own_directory);

// Returns the exit code. What it prints goes to the file `log`, if one is named. Throws InputError if it cannot start.
int run(const Words& command, const std::string& log = "");

}  // namespace taskscope::relink
