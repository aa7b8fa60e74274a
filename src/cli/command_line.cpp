#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "record/launch/child.hpp"

namespace taskscope::cli {
namespace {

class UsageWithProgram : public CLI::Formatter {
    std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
        return fmt::format("Usage: {} [OPTIONS] -- PROGRAM [ARGUMENTS...]\n", name);
    }
};

int fail(std::string_view message, int exit_code) {
    fmt::print(stderr, "taskscope: {}\n", printable(message));
    return exit_code;
}

void check_command_name(const std::vector<Command>& commands, std::string_view word) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const Command& command : commands) names.push_back(command.name);
    if (word.starts_with('-') || std::find(names.begin(), names.end(), word) != names.end()) return;
    if (word.find('/') != std::string_view::npos)
        throw UsageError("to profile a program, write `taskscope run -- {}`", word);
    throw UsageError("there is no command '{}'; did you mean '{}'?", word, near_matches(word, names).front());
}

CommandHelp describe(const CLI::App& parser, bool takes_a_program) {
    CommandHelp command{parser.get_name(), parser.get_description(), {}, takes_a_program};
    for (const CLI::Option* option : parser.get_options()) {
        if (option == parser.get_help_ptr()) continue;
        OptionHelp help{{},
                        option->get_positional()      ? option->get_name()
                        : option->get_type_size() > 0 ? option->get_type_name()
                                                      : "",
                        option->get_description()};
        for (const std::string& name : option->get_snames()) help.spellings.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) help.spellings.push_back("--" + name);
        command.options.push_back(std::move(help));
    }
    return command;
}

// The parser would only say that it did not expect the word.
void check_option_name(const CommandHelp& command, const std::string& word) {
    std::vector<std::string> known;
    for (const OptionHelp& option : command.options)
        known.insert(known.end(), option.spellings.begin(), option.spellings.end());
    const std::string name = word.substr(0, word.find('='));
    if (!name.starts_with('-') || name == "--" || std::find(known.begin(), known.end(), name) != known.end()) return;
    throw UsageError("{} has no option {}{}", command.name, name,
                     known.empty() ? "" : fmt::format("; did you mean {}?", near_matches(name, known).front()));
}

int parse_and_run(const std::vector<Command>& commands, int argc, char** argv) {
    CLI::App app("Tells why a parallel program is not faster, and what to change.", "taskscope");
    app.set_version_flag("--version", "taskscope " TASKSCOPE_VERSION);
    app.require_subcommand(1);
    std::vector<std::pair<CLI::App*, std::function<int()>>> actions;
    std::vector<std::string>* program = nullptr;
    std::vector<CommandHelp> help;
    for (const Command& command : commands) {
        CLI::App* parser = app.add_subcommand(command.name, command.description);
        Options options(*parser);
        actions.emplace_back(parser, command.declare(options));
        help.push_back(describe(*parser, options.command_words() != nullptr));
        const std::string notes = parser->get_footer();
        parser->footer(fmt::format("{}{}Example:  {}", notes, notes.empty() ? "" : "\n\n", example_of(command.name)));
        if (argc > 1 && command.name == argv[1]) program = options.command_words();
    }
    if (argc < 2) {
        fmt::print(stderr, "{}", app.help());
        return 2;
    }
    if (argc == 3 && std::string_view(argv[1]) == "--manual") {
        fmt::print("{}", manual(argv[2], TASKSCOPE_VERSION, help));
        return 0;
    }
    check_command_name(commands, argv[1]);
    const auto chosen =
        std::find_if(help.begin(), help.end(), [&](const CommandHelp& command) { return command.name == argv[1]; });
    // The parser never sees what follows "--": it would take "[a,b]" for a list, and a word for a command of ours.
    char** const ours_end = program == nullptr ? argv + argc : std::find(argv, argv + argc, std::string_view("--"));
    try {
        app.parse(static_cast<int>(ours_end - argv), argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        for (int i = 2; chosen != help.end() && argv + i < ours_end; ++i) {
            if (std::string_view(argv[i]).starts_with("--")) check_option_name(*chosen, argv[i]);
        }
        throw UsageError("{}; see `taskscope {}--help`", error.what(),
                         argv[1][0] == '-' ? "" : std::string(argv[1]) + " ");
    }
    for (const auto& [parser, action] : actions) {
        if (!parser->parsed()) continue;
        if (program != nullptr) {
            *program = parser->remaining();
            if (!program->empty()) check_option_name(*chosen, program->front());
            const bool separator_is_ours = program->empty() && ours_end != argv + argc;
            program->insert(program->end(), ours_end + (separator_is_ours ? 1 : 0), argv + argc);
        }
        return action();
    }
    return 2;
}

}  // namespace

void Options::flag(const std::string& name, bool& value, const std::string& help) { app_.add_flag(name, value, help); }

void Options::optional(const std::string& name, const std::string& placeholder, std::optional<std::string>& value,
                       const std::string& help) {
    app_.add_option_function<std::string>(
            name, [&value](const std::string& given) { value = given; }, help)
        ->type_name(placeholder);
}

void Options::required(const std::string& name, std::string& value, const std::string& help) {
    app_.add_option(name, value, help)->required()->type_name("");
}

void Options::repeated(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                       const std::string& help) {
    app_.add_option(name, values, help)->allow_extra_args(false)->type_name(placeholder);
}

void Options::list(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                   const std::string& help) {
    app_.add_option(name, values, help)->type_name(placeholder);
}

void Options::command(std::vector<std::string>& words, const std::string& help) {
    app_.prefix_command();
    app_.formatter(std::make_shared<UsageWithProgram>());
    app_.footer(help);
    command_ = &words;
}

void Options::footer(const std::string& text) { app_.footer(text); }

int run_command_line(const std::vector<Command>& commands, int argc, char** argv) {
    try {
        return parse_and_run(commands, argc, argv);
    } catch (const UsageError& error) {
        return fail(error.what(), 2);
    } catch (const launch::CannotRun& error) {
        return fail(error.what(), error.exit_code());
    } catch (const std::bad_alloc&) {
        return fail("out of memory; choose some processes with --process, or use `summary --statistics-only`", 1);
    } catch (const std::exception& error) {
        return fail(error.what(), 1);
    }
}

}  // namespace taskscope::cli
