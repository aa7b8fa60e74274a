#pragma once

#include <filesystem>
#include <string>

namespace taskscope::launch {

// Creates `requested`, or takes it if it is an empty directory. With none requested, makes up a new name in the current
// directory. Throws InputError, so that nothing runs whose trace could not be kept.
std::filesystem::path create_trace_directory(const std::string& requested, const std::string& program);

}  // namespace taskscope::launch
