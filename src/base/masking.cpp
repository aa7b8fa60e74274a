#include "base/masking.hpp"

#include "base/text.hpp"
#include "inproc/wire/credentials.hpp"

namespace taskscope {
namespace {

std::string masked_word(std::string_view previous, std::string_view word) {
    std::string masked;
    wire::mask_credentials(previous, word, [&](std::string_view piece) { masked += piece; });
    return masked;
}

// Undoes `shell_words`.
std::vector<std::string> words_of(std::string_view line) {
    std::vector<std::string> words(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (!quoted && line.substr(i).starts_with("\\'")) {
            words.back() += line[++i];
        } else if (line[i] == '\'') {
            quoted = !quoted;
        } else if (!quoted && line[i] == ' ') {
            words.emplace_back();
        } else {
            words.back() += line[i];
        }
    }
    return words;
}

}  // namespace

std::string masked_setting(std::string_view setting) { return masked_word({}, setting); }

std::vector<std::string> masked_arguments(const std::vector<std::string>& arguments) {
    std::vector<std::string> masked;
    std::string_view previous;
    for (const std::string& word : arguments) {
        masked.push_back(masked_word(previous, word));
        previous = word;
    }
    return masked;
}

std::string masked_command(const std::string& line) {
    const std::vector<std::string> words = words_of(line);
    const std::vector<std::string> masked = masked_arguments(words);
    return masked == words ? line : shell_words(masked);
}

}  // namespace taskscope
