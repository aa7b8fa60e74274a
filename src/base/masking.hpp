// Keeps credentials out of what is stored and shown. wire/credentials.hpp says what counts as one.
#pragma once

#include <string>
#include <vector>

namespace taskscope {

// NAME=value, or any other single word.
std::string masked_setting(std::string_view setting);
std::vector<std::string> masked_arguments(const std::vector<std::string>& arguments);
// For a line that `shell_words` made, or that has plain blanks between its words.
std::string masked_command(const std::string& line);

}  // namespace taskscope
