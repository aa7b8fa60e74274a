// What a command declares about itself. Only command_line.cpp sees the parser library, which is slow to compile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace taskscope::cli {

// Values arrive as text, so that each command words its own errors. A name without dashes is positional.
class Options {
public:
    explicit Options(CLI::App& app) : app_(app) {}

    void flag(const std::string& name, bool& value, const std::string& help);
    void optional(const std::string& name, const std::string& placeholder, std::optional<std::string>& value,
                  const std::string& help);
    void required(const std::string& name, std::string& value, const std::string& help);
    // One value each time that the option is given.
    void repeated(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                  const std::string& help);
    // Any number of values in a row.
    void list(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
              const std::string& help);
    // Everything from the first word that is no option of ours, as it stands.
    void command(std::vector<std::string>& words, const std::string& help);
    void footer(const std::string& text);

    std::vector<std::string>* command_words() const { return command_; }

private:
    CLI::App& app_;
    std::vector<std::string>* command_ = nullptr;
};

struct Command {
    std::string name;
    std::string description;
    // Declares the options, and returns what to run once they are parsed; that returns the exit code.
    std::function<std::function<int()>(Options&)> declare;
};

// Returns the exit code: 1 for bad input, 2 for bad usage.
int run_command_line(const std::vector<Command>& commands, int argc, char** argv);

Command run_command();
Command summary_command();
Command why_command();
Command predict_command();
Command sweep_command();
Command tune_command();
Command diff_command();
Command gate_command();
Command history_command();
Command view_command();
Command report_command();
Command export_command();
Command sql_command();
Command check_command();
Command modules_command();
Command top_command();
Command doctor_command();
Command help_command();

inline constexpr int kExitRegression = 3;
inline constexpr int kExitInconclusive = 4;

}  // namespace taskscope::cli
