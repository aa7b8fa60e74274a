#include "trace/import/common/words.hpp"

#include <fmt/core.h>
#include <array>

#include "trace/import/common/limits.hpp"

namespace taskscope::import {
namespace {

constexpr std::array<std::string_view, 4> kUnitSymbols{"ns", "us", "ms", "s"};
constexpr std::array<std::string_view, 4> kUnitNames{"nanoseconds", "microseconds", "milliseconds", "seconds"};

bool take_sign(std::string_view& text) {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    return negative;
}

std::string_view take_digits(std::string_view& text) {
    std::size_t count = 0;
    while (count < text.size() && is_digit(text[count])) ++count;
    const std::string_view digits(text.data(), count);
    text.remove_prefix(count);
    return digits;
}

// Nearly every time in a trace is a few digits, a point, and a few more.
std::optional<Ns> parse_plain(std::string_view text, int scale) {
    constexpr std::ptrdiff_t kSafeDigits = 18;
    const char* at = text.data();
    const char* const end = at + text.size();
    std::uint64_t value = 0;
    for (; at != end && is_digit(*at); ++at) value = 10 * value + static_cast<unsigned>(*at - '0');
    if (at == text.data() || at - text.data() + scale > kSafeDigits) return std::nullopt;
    if (at != end && *at++ != '.') return std::nullopt;
    for (; scale > 0 && at != end && is_digit(*at); --scale) value = 10 * value + static_cast<unsigned>(*at++ - '0');
    while (at != end && *at == '0') ++at;
    if (at != end) return std::nullopt;
    for (; scale > 0; --scale) value *= 10;
    return static_cast<Ns>(value);
}

}  // namespace

std::string_view take_word(std::string_view& text) {
    text = trimmed(text);
    const std::string_view word(text.begin(), std::find_if(text.begin(), text.end(), is_blank));
    text.remove_prefix(word.size());
    return word;
}

std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view first = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), first.size() + 1));
    return first;
}

std::optional<std::uint32_t> trailing_number(std::string_view text) {
    return parse_number<std::uint32_t>(text.substr(text.find_last_not_of("0123456789") + 1));
}

std::string quoted(std::string_view text) {
    constexpr std::size_t kMaxBytes = 60;
    return fmt::format("'{}{}'", text.substr(0, kMaxBytes), text.size() > kMaxBytes ? "..." : "");
}

std::optional<double> parse_real(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    if (const auto value = parse_number<double>(text)) return value;
    std::string with_point(text);
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    return parse_number<double>(with_point);
}

std::optional<Ns> parse_scaled(std::string_view text, int scale) {
    if (const auto plain = parse_plain(text, scale)) return *plain;
    const bool negative = take_sign(text);
    const std::string_view whole = take_digits(text);
    if (text.starts_with('.') || text.starts_with(',')) text.remove_prefix(1);
    const std::string_view fraction = take_digits(text);
    if (whole.empty() && fraction.empty()) return std::nullopt;
    if (text.starts_with('e') || text.starts_with('E')) {
        text.remove_prefix(1);
        const bool downwards = take_sign(text);
        const auto exponent = parse_number<std::uint16_t>(take_digits(text));
        if (!exponent || *exponent > 400) return std::nullopt;
        scale += downwards ? -*exponent : *exponent;
    }
    if (!text.empty()) return std::nullopt;

    const auto digit = [&](std::size_t i) {
        if (i < whole.size()) return whole[i] - '0';
        return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
    };
    const std::ptrdiff_t kept = std::ssize(whole) + scale;
    if (kept < 0) return 0;
    Ns value = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(kept); ++i) {
        if (value >= kMaxTimeNs / 10) return std::nullopt;
        value = 10 * value + digit(i);
    }
    if (digit(static_cast<std::size_t>(kept)) >= 5) ++value;
    return negative ? -value : value;
}

std::optional<int> unit_with_symbol(std::string_view symbol) {
    const auto* found = std::find(kUnitSymbols.begin(), kUnitSymbols.end(), symbol);
    return found != kUnitSymbols.end() ? std::optional(3 * static_cast<int>(found - kUnitSymbols.begin()))
                                       : std::nullopt;
}

std::string_view name_of_unit(int time_unit) { return kUnitNames.at(static_cast<std::size_t>(time_unit / 3)); }

std::string why_no_time(std::string_view text, int time_unit) {
    const auto number = parse_real(text);
    if (!number || !std::isfinite(*number)) return quoted(text) + " is not a time";
    return fmt::format("{} {} is beyond the limit of 126 years; if that is not the unit, give --time-unit",
                       quoted(text), name_of_unit(time_unit));
}

}  // namespace taskscope::import
