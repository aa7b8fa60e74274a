// Masks what looks like a credential in a command line or a setting. A process that writes its own trace needs this
// too, so it allocates nothing.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace taskscope::wire {

inline constexpr std::string_view kMask = "***";

namespace credentials {

constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return is_upper(c) || (c >= 'a' && c <= 'z'); }
constexpr bool is_joiner(char c) { return c == '_' || c == '-' || c == '.'; }
constexpr bool is_in_name(char c) { return is_letter(c) || is_digit(c) || is_joiner(c); }
constexpr bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// `word` is in lower case. With `whole`, it must not be the end of a longer word, as "key" is of "monkey".
constexpr bool ends_in(std::string_view name, std::string_view word, bool whole) {
    if (name.size() < word.size()) return false;
    const std::size_t at = name.size() - word.size();
    if (!std::equal(word.begin(), word.end(), name.begin() + at, [](char a, char b) { return a == (b | 0x20); }))
        return false;
    return !whole || at == 0 || !is_letter(name[at - 1]) || (is_upper(name[at]) && !is_upper(name[at - 1]));
}

// The last word of a name says what its value is: --api-key is a key, and --key-size is a size.
constexpr bool names_one(std::string_view name) {
    while (!name.empty() && (is_digit(name.back()) || is_joiner(name.back()))) name.remove_suffix(1);
    for (const char* word : {"token", "password", "passwd", "passphrase", "secret", "credential", "credentials",
                             "apikey", "accesskey", "secretkey", "privatekey", "licensekey", "licencekey"}) {
        if (ends_in(name, word, false)) return true;
    }
    for (const char* word : {"key", "license", "licence", "auth", "authorization"}) {
        if (ends_in(name, word, true)) return true;
    }
    return false;
}

// In a script, a value ends where the shell would end the word, or at the quote that it stands in.
constexpr std::size_t end_of_value(std::string_view text, std::size_t at, char enclosing) {
    char quote = '\0';
    for (; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '\\' && quote != '\'') {
            ++at;
        } else if (quote != '\0') {
            if (c == quote) quote = '\0';
        } else if (enclosing != '\0' ? c == enclosing : is_one_of(c, " \t\n;&|")) {
            break;
        } else if (enclosing == '\0' && is_one_of(c, "'\"")) {
            quote = c;
        }
    }
    return std::min(at, text.size());
}

struct Value {
    std::size_t begin = 0;
    std::size_t end = 0;  // 0: there is none
};

// The one that the name in [begin, end) of this text introduces.
constexpr Value value_after(std::string_view text, std::size_t begin, std::size_t end, bool is_script) {
    std::string_view rest = text;
    rest.remove_prefix(end);
    if (rest.starts_with("://")) {
        const std::size_t last = rest.rfind('@', rest.find_first_of("/ \t\n", 3));
        return last != std::string_view::npos ? Value{end + 3, end + last} : Value{};
    }
    if (rest.empty() || !names_one({text.data() + begin, end - begin})) return {};
    const char enclosing = begin > 0 && is_one_of(text[begin - 1], "'\"") ? text[begin - 1] : '\0';
    if (rest.starts_with('=') || rest.starts_with(": ")) {
        const std::size_t at = end + (rest.front() == '=' ? 1 : 2);
        return {at, begin == 0 && !is_script ? text.size() : end_of_value(text, at, enclosing)};
    }
    const std::size_t blanks = rest.find_first_not_of(" \t");
    if (text[begin] != '-' || blanks == 0 || blanks == std::string_view::npos) return {};
    rest.remove_prefix(blanks);
    return rest.starts_with("--") ? Value{} : Value{end + blanks, end_of_value(text, end + blanks, '\0')};
}

}  // namespace credentials

// Gives `write` the pieces of `word`, with each credential replaced. `previous` is the argument before it, if any.
template <typename Write>
constexpr void mask_credentials(std::string_view previous, std::string_view word, Write write) {
    using namespace credentials;
    if (previous.starts_with('-') && std::all_of(previous.begin(), previous.end(), is_in_name) && names_one(previous) &&
        !word.starts_with("--"))
        return write(kMask);
    std::size_t written = 0;
    for (std::size_t at = 0; at < word.size();) {
        std::size_t end = at;
        while (end < word.size() && is_in_name(word[end])) ++end;
        const Value value = end > at ? value_after(word, at, end, previous == "-c") : Value{};
        if (value.end > value.begin) {
            write(std::string_view(word.data() + written, value.begin - written));
            write(kMask);
            written = value.end;
        }
        at = std::max({end, at + 1, written});
    }
    write(std::string_view(word.data() + written, word.size() - written));
}

}  // namespace taskscope::wire
