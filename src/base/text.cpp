#include "base/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/error.hpp"

namespace taskscope {
namespace {

struct Unit {
    std::string_view name;
    double size;
};

constexpr std::array<Unit, 4> kTimeUnits{{{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}}};
constexpr std::array<Unit, 4> kByteUnits{{{"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3}, {"B", 1}}};

std::string three_digits(double value, const std::array<Unit, 4>& units) {
    for (const Unit& unit : units) {
        const double amount = std::abs(value) / unit.size;
        if (amount < 0.9995 && unit.size > 1) continue;
        int decimals = 0;
        if (unit.size > 1 && amount < 99.95) decimals = amount < 9.995 ? 2 : 1;
        return fmt::format("{:.{}f} {}", value / unit.size, decimals, unit.name);
    }
    return {};
}

struct Character {
    char32_t code = 0;
    std::size_t bytes = 0;  // 0 if the text does not start with a valid one
};

Character first_character(std::string_view text) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t bytes =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    return bytes > 0 ? Character{static_cast<char32_t>(code), static_cast<std::size_t>(bytes)} : Character{};
}

bool steers_the_terminal(char32_t code) {
    const bool reorders_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders_text;
}

std::string cleaned(std::string_view text, bool spell_out_controls) {
    std::string result;
    while (!text.empty()) {
        const Character character = first_character(text);
        const auto code = static_cast<unsigned>(character.code);
        if (character.bytes == 0) {
            result += "\uFFFD";
        } else if (spell_out_controls && steers_the_terminal(character.code)) {
            result += code < 0x100 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
        } else {
            result += text.substr(0, character.bytes);
        }
        text.remove_prefix(std::max<std::size_t>(character.bytes, 1));
    }
    return result;
}

// The fewest edits that turn `wanted` into some part of `candidate`. Swapping two neighbours is one.
std::size_t distance_to_part(std::string_view wanted, std::string_view candidate) {
    std::vector<std::size_t> before(candidate.size() + 1);
    std::vector<std::size_t> above = before;
    std::vector<std::size_t> row = before;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        std::swap(before, above);
        std::swap(above, row);
        row[0] = i + 1;
        for (std::size_t j = 0; j < candidate.size(); ++j) {
            row[j + 1] = std::min({row[j] + 1, above[j + 1] + 1, above[j] + (wanted[i] == candidate[j] ? 0 : 1)});
            if (i > 0 && j > 0 && wanted[i] == candidate[j - 1] && wanted[i - 1] == candidate[j])
                row[j + 1] = std::min(row[j + 1], before[j - 1] + 1);
        }
    }
    return *std::min_element(row.begin(), row.end());
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

std::string format_duration(Ns duration_ns) {
    return duration_ns == 0 ? "0" : three_digits(static_cast<double>(duration_ns), kTimeUnits);
}

std::string format_bytes(std::uint64_t bytes) { return three_digits(static_cast<double>(bytes), kByteUnits); }

std::string format_count(std::uint64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

std::string format_percent(double fraction) {
    const double percent = 100 * fraction;
    return fmt::format("{:.{}f}%", percent, percent != 0 && std::abs(percent) < 0.95 ? 1 : 0);
}

std::string format_change(double fraction) { return fmt::format("{:+.1f}%", 100 * fraction); }

std::string count_of(std::uint64_t count, std::string_view noun) {
    const std::string_view plural = noun.ends_with('s') ? "es" : "s";
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : plural);
}

Ns parse_duration(std::string_view text) {
    double amount = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
    std::string_view unit_name = text.substr(static_cast<std::size_t>(rest - text.data()));
    if (unit_name.starts_with(' ')) unit_name.remove_prefix(1);
    for (const Unit& unit : kTimeUnits) {
        const bool named = unit.name == (unit_name.empty() ? "s" : unit_name);
        if (error == std::errc() && named && amount >= 0 && amount * unit.size < 9e18)
            return std::llround(amount * unit.size);
    }
    throw UsageError("'{}' is not a time; write for example 1.5s, 20ms, 300us or 7ns", text);
}

std::string valid_utf8(std::string_view text) { return cleaned(text, false); }
std::string printable(std::string_view text) { return cleaned(text, true); }

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        const auto [code, bytes] = first_character(text);
        width += bytes > 1 ? static_cast<std::size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(code))) : 1;
        text.remove_prefix(std::max<std::size_t>(bytes, 1));
    }
    return width;
}

std::string xml_text(std::string_view text) {
    std::string result;
    for (const char c : printable(text)) {
        if (c == '&' || c == '<' || c == '>' || c == '"') {
            result += fmt::format("&#{};", static_cast<int>(c));
        } else {
            result += c;
        }
    }
    // XML forbids these two characters outright.
    for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
        for (std::size_t at = 0; (at = result.find(forbidden, at)) != std::string::npos;)
            result.replace(at, forbidden.size(), "\uFFFD");
    }
    return result;
}

std::string shell_words(const std::vector<std::string>& words) {
    const auto is_plain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view("-_./=:,+@%").find(c) != std::string_view::npos;
    };
    std::string line;
    for (const std::string& word : words) {
        if (!line.empty()) line += ' ';
        if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) {
            line += word;
            continue;
        }
        line += '\'';
        for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
        line += '\'';
    }
    return line;
}

std::vector<std::string> near_matches(std::string_view wanted, const std::vector<std::string>& candidates) {
    constexpr std::size_t kMaxMatches = 5;
    const std::string needle = lower_case(wanted.substr(0, 200));
    std::vector<std::pair<std::size_t, std::string>> ranked;
    ranked.reserve(candidates.size());
    for (const std::string& candidate : candidates)
        ranked.emplace_back(distance_to_part(needle, lower_case(candidate)), candidate);
    // A long name is near to anything in some part.
    std::sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
        return std::forward_as_tuple(a.first, a.second.size(), a.second) <
               std::forward_as_tuple(b.first, b.second.size(), b.second);
    });
    std::vector<std::string> matches;
    for (auto& [distance, candidate] : ranked) {
        if (matches.size() == kMaxMatches || distance > ranked.front().first + 1) break;
        matches.push_back(std::move(candidate));
    }
    return matches;
}

}  // namespace taskscope
