// Numbers and names as people read them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

std::string format_duration(Ns duration_ns);    // three significant digits: "1.84 s", "612 us"
std::string format_count(std::uint64_t count);  // "102,340"
std::string format_bytes(std::uint64_t bytes);
std::string format_percent(double fraction);
std::string format_change(double fraction);                        // "+4.2%"
std::string count_of(std::uint64_t count, std::string_view noun);  // "1 task", "2 tasks"

// "1.5s", "20ms", "300us", "7ns"; a bare number is in seconds. Throws UsageError.
Ns parse_duration(std::string_view text);

// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string valid_utf8(std::string_view text);
// Also spells out control characters, so that a name cannot move the cursor or change colours.
std::string printable(std::string_view text);
// Columns that valid UTF-8 takes on a terminal.
std::size_t display_width(std::string_view text);

// Printable, and safe in an XML element or attribute.
std::string xml_text(std::string_view text);

// Quotes the words that a shell would otherwise split or expand.
std::string shell_words(const std::vector<std::string>& words);

// The few candidates that `wanted` might be a slip for, nearest first.
std::vector<std::string> near_matches(std::string_view wanted, const std::vector<std::string>& candidates);

// Of ASCII letters only.
std::string lower_case(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace taskscope
