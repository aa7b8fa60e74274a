#include "record/relink/link_command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cctype>
#include <fstream>
#include <optional>
#include <sstream>
#include <utility>

#include "base/error.hpp"

namespace taskscope::relink {
namespace {

// As the GNU tools read them: white space separates, and quotes and backslashes protect.
Words words_in(std::istream& file) {
    Words words;
    bool in_word = false;
    char quote = '\0';
    for (char c = '\0'; file.get(c);) {
        if (quote == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) words.emplace_back();
        if (c == '\\') {
            if (file.get(c)) words.back() += c;
        } else if (quote == '\0' ? c == '"' || c == '\'' : c == quote) {
            quote = quote == '\0' ? c : '\0';
        } else {
            words.back() += c;
        }
    }
    return words;
}

void expand(const Words& words, int depth, Words& expanded) {
    constexpr int kDeepest = 16;
    for (const std::string& word : words) {
        std::ifstream file;
        if (word.starts_with('@')) file.open(word.substr(1));
        if (!file.is_open()) {
            expanded.push_back(word);
        } else if (depth < kDeepest) {
            expand(words_in(file), depth + 1, expanded);
        } else {
            throw InputError("{}: response files name each other without end", word.substr(1));
        }
    }
}

// A long option may have one dash or two.
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> options) {
    if (word.starts_with("--")) word.remove_prefix(1);
    return std::find(options.begin(), options.end(), word) != options.end();
}

}  // namespace

Words expand_response_files(const Words& words) {
    Words expanded;
    expand(words, 0, expanded);
    return expanded;
}

std::string response_file_of(const Words& words) {
    std::string text;
    for (const std::string& word : words) {
        text += '"';
        for (const char c : word) text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
        text += "\"\n";
    }
    return text;
}

bool makes_a_program(const Words& words) {
    return std::none_of(words.begin(), words.end(), [](const std::string& word) {
        return is_one_of(word, {"-shared", "-Bshareable", "-r", "-i", "-relocatable"});
    });
}

Words keeping_symbols(const Words& words) {
    Words kept;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view option = std::string_view(words[i]).substr(0, words[i].find('='));
        if (is_one_of(option, {"-exclude-libs", "-version-script", "-retain-symbols-file"})) {
            if (option == words[i]) ++i;  // its value
        } else if (!is_one_of(option, {"-s", "-strip-all"})) {
            kept.push_back(words[i]);
        }
    }
    return kept;
}

std::string output_of(const Words& words) {
    const auto last = std::find(words.rbegin(), words.rend(), "-o");
    return last != words.rend() && last != words.rbegin() ? *(last - 1) : "a.out";
}

std::string find_tool(const std::string& name, const std::filesystem::path& own_directory) {
    for (const char* variable : {"COMPILER_PATH", "PATH"}) {
        const char* value = std::getenv(variable);
        std::istringstream directories(value != nullptr ? value : "");
        for (std::string directory; std::getline(directories, directory, ':');) {
            std::error_code ignored;
            const std::filesystem::path tool = std::filesystem::path(directory) / name;
            if (!directory.empty() && access(tool.c_str(), X_OK) == 0 &&
                !std::filesystem::equivalent(directory, own_directory, ignored))
                return tool;
        }
    }
    throw InputError("there is no `{}` in PATH; install binutils", name);
}

int run(const Words& command, const std::string& log) {
    std::vector<char*> words;
    for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!log.empty()) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    pid_t child = 0;
    const int error = posix_spawn(&child, words.front(), &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw InputError("cannot run {}: {}", command.front(), errno_text(error));
    int status = 0;
    if (waitpid(child, &status, 0) < 0) throw InputError("cannot wait for {}: {}", command.front(), errno_text());
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace taskscope::relink
