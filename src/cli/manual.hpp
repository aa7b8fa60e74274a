// The manual page and the shell completions, made from what the commands declare.
#pragma once

#include <string>
#include <vector>

namespace taskscope::cli {

struct OptionHelp {
    std::vector<std::string> spellings;  // "-o", "--output"; none for a positional one
    std::string placeholder;             // of its value, or a positional one's name; empty for a flag
    std::string help;
};

struct CommandHelp {
    std::string name;
    std::string description;
    std::vector<OptionHelp> options;
    bool takes_a_program = false;
};

// One or more lines, each a command that can be typed.
std::string example_of(const std::string& command);

// `form` is "man", "bash" or "zsh". Throws UsageError.
std::string manual(const std::string& form, const std::string& version, const std::vector<CommandHelp>& commands);

}  // namespace taskscope::cli
