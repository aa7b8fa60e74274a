// Small pieces of text, read the same in any locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/number.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace taskscope::import {

// Control characters count, so that line ends of any system and the padding after a crash do no harm.
inline bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

// Removes the first word from `text`, and returns it; empty at the end.
std::string_view take_word(std::string_view& text);
// Removes and returns what precedes the first `separator`, or everything.
std::string_view take_until(std::string_view& text, char separator);

// 3 for "rank-3".
std::optional<std::uint32_t> trailing_number(std::string_view text);

// In quotes, and short enough for an error message.
std::string quoted(std::string_view text);

// These two also take a decimal comma, which is what printf writes in many locales.
std::optional<double> parse_real(std::string_view text);
// The number times 10 to the power `scale`, rounded. No digit is lost to floating point. Nothing beyond kMaxTimeNs.
std::optional<Ns> parse_scaled(std::string_view text, int scale);

// Nanoseconds in a unit of time, as a power of ten.
namespace unit {
inline constexpr int kNanoseconds = 0;
inline constexpr int kMicroseconds = 3;
inline constexpr int kMilliseconds = 6;
inline constexpr int kSeconds = 9;
}  // namespace unit

std::optional<int> unit_with_symbol(std::string_view symbol);
std::string_view name_of_unit(int time_unit);

// Why `parse_scaled` refused this as a time.
std::string why_no_time(std::string_view text, int time_unit);

}  // namespace taskscope::import
