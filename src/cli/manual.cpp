#include "cli/manual.hpp"

#include <fmt/format.h>
#include <map>

#include "base/error.hpp"

namespace taskscope::cli {
namespace {

std::string escaped(std::string_view text, const std::map<char, std::string_view>& replacements) {
    std::string result;
    for (const char c : text) {
        const auto replacement = replacements.find(c);
        result += replacement != replacements.end() ? replacement->second : std::string_view(&c, 1);
    }
    return result;
}

std::string roff(std::string_view text) {
    return "\\&" + escaped(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}, {'\n', "\n\\&"}});
}

std::string man_page(const std::string& version, const std::vector<CommandHelp>& commands) {
    std::string page = fmt::format(R"(.TH TASKSCOPE 1 "" "taskscope {}"
.SH NAME
taskscope \- tell why a parallel program is not faster, and what to change
.SH SYNOPSIS
.B taskscope run \-\-
.I program arguments
.br
.B taskscope
.I command options
.SH COMMANDS
)",
                                   version);
    for (const CommandHelp& command : commands) {
        page += fmt::format(".SS {}\n{}.\n", command.name, roff(command.description));
        for (const auto& [spellings, placeholder, help] : command.options)
            page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(fmt::to_string(fmt::join(spellings, ", "))),
                                roff(placeholder), roff(help));
        page += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(example_of(command.name)));
    }
    return page + R"(.SH EXIT STATUS
0 for success, 1 for bad input, 2 for bad usage.
.B run
exits as the program did.
3 means that a comparison failed, and 4 that it was inconclusive.
.SH SEE ALSO
The manual in
.IR share/doc/taskscope .
)";
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
    std::string names;
    std::string cases;
    for (const CommandHelp& command : commands) {
        names += command.name + " ";
        cases += fmt::format("        {}) words='--help", command.name);
        for (const OptionHelp& option : command.options) {
            for (const std::string& spelling : option.spellings) cases += " " + spelling;
        }
        cases += "' ;;\n";
    }
    return fmt::format(R"(_taskscope() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} words=
    if ((COMP_CWORD == 1)); then
        words='{}--help --version'
    elif [[ $current == -* && " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]]; then
        case ${{COMP_WORDS[1]}} in
{}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _taskscope taskscope
)",
                       names, cases);
}

std::string zsh_completion(const std::vector<CommandHelp>& commands) {
    const auto quoted = [](std::string_view text) {
        return escaped(text, {{'\'', "'\\''"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}});
    };
    std::string names;
    std::string cases;
    for (const CommandHelp& command : commands) {
        names += fmt::format("    '{}:{}'\n", command.name, quoted(command.description));
        cases += fmt::format("    {}) _arguments -S", command.name);
        for (const auto& [spellings, placeholder, help] : command.options) {
            for (const std::string& spelling : spellings)
                cases += fmt::format(" '*{}[{}]{}'", spelling, quoted(help),
                                     placeholder.empty() ? "" : ":" + quoted(placeholder) + ":_files");
        }
        cases += command.takes_a_program ? " '*::program:_normal' ;;\n" : " '*:trace:_files' ;;\n";
    }
    return fmt::format(R"(#compdef taskscope
local -a subcommands=(
{})
if ((CURRENT == 2)); then
    _describe command subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                       names, cases);
}

}  // namespace

std::string example_of(const std::string& command) {
    static const std::map<std::string, std::string> examples{
        {"run", "taskscope run -o before -- ./app"},
        {"summary", "taskscope summary before --phase 1"},
        {"why", "taskscope why before last"},
        {"predict", "taskscope predict before --workers 2,4,8 --speedup gemm=2"},
        {"sweep", "taskscope sweep --workers 2,4 --repeat 2 -- ./app"},
        {"tune", "taskscope tune --budget 3s -- ./app"},
        {"history", "taskscope history ."},
        {"diff", "taskscope diff before after"},
        {"gate", "taskscope gate --pairs 5 ./old ./new"},
        {"view", "taskscope view before"},
        {"report", "taskscope report before -o before.html"},
        {"export", "taskscope export before -o before.pftrace"},
        {"sql", "taskscope sql before 'select kernel, count(*), max(slack_ns) from tasks group by 1'"},
        {"check", "taskscope check before"},
        {"top", "taskscope top --interval 500ms"},
        {"modules", "taskscope modules"},
        {"help", "taskscope help needless-waits"},
        {"doctor", "taskscope doctor ./app"},
    };
    return examples.at(command);
}

std::string manual(const std::string& form, const std::string& version, const std::vector<CommandHelp>& commands) {
    if (form == "man") return man_page(version, commands);
    if (form == "bash") return bash_completion(commands);
    if (form == "zsh") return zsh_completion(commands);
    throw UsageError("--manual takes man, bash or zsh, not '{}'", form);
}

}  // namespace taskscope::cli
