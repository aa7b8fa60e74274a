#include "present/text/page.hpp"

#include <sys/ioctl.h>
#include <unistd.h>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <sstream>

#include "base/text.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kMinNameWidth = 24;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// Both ends of a name tell: the function at one, the line at the other.
std::string shortened(const std::string& text, std::size_t width) {
    if (display_width(text) <= width) return text;
    std::size_t head = (width - 1) / 2;
    std::size_t tail = text.size() - (width - 1 - head);
    while (head > 0 && !starts_character(text[head])) --head;
    while (tail < text.size() && !starts_character(text[tail])) ++tail;
    return text.substr(0, head) + "…" + text.substr(tail);
}

}  // namespace

Terminal Terminal::of(int fd) {
    Terminal terminal;
    if (isatty(fd) == 0) return terminal;
    const char* no_colour = std::getenv("NO_COLOR");
    const char* type = std::getenv("TERM");
    terminal.colour =
        (no_colour == nullptr || *no_colour == '\0') && (type == nullptr || std::string_view(type) != "dumb");
    if (winsize size{}; ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        terminal.width = std::clamp<std::size_t>(size.ws_col, 60, 120);
    return terminal;
}

void Page::line(std::string_view text, Style style) {
    constexpr std::array<std::string_view, 6> kCodes{"", "\033[1m", "\033[2m", "\033[1;32m", "\033[33m", "\033[1;31m"};
    const bool styled = terminal_.colour && style != Style::Plain;
    if (styled) text_ += kCodes[static_cast<std::size_t>(style)];
    text_ += printable(text.substr(0, text.find_last_not_of(' ') + 1));
    text_ += styled ? "\033[0m\n" : "\n";
}

void Page::paragraph(std::string_view lead, std::string_view text, Style style) {
    std::string current(lead);
    bool has_word = false;
    std::istringstream words(printable(text));
    for (std::string word; words >> word; has_word = true) {
        if (has_word && display_width(current) + 1 + display_width(word) > terminal_.width) {
            line(current, style);
            current.assign(display_width(lead), ' ');
        } else if (has_word) {
            current += ' ';
        }
        current += word;
    }
    line(current, style);
}

void Page::table(Table table) {
    const bool headed = !table.header.empty();
    if (headed) table.rows.insert(table.rows.begin(), table.header);
    std::vector<std::size_t> widths(table.alignment.size());
    for (auto& row : table.rows) {
        row.resize(widths.size());
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], display_width(row[i] = printable(row[i])));
    }
    const std::size_t others = std::accumulate(widths.begin() + 1, widths.end(), (widths.size() - 1) * kColumnGap);
    widths.front() =
        std::min(widths.front(), std::max(kMinNameWidth, terminal_.width - std::min(others, terminal_.width)));
    for (auto& row : table.rows) {
        row.front() = shortened(row.front(), widths.front());
        std::string text;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - std::min(widths[i], display_width(row[i])), ' ');
            text += table.alignment[i] == 'r' ? padding + row[i] : row[i] + padding;
            text.append(kColumnGap, ' ');
        }
        line(text, headed && &row == &table.rows.front() ? Style::Faint : Style::Plain);
    }
}

void Page::blank() {
    if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

std::string bar(double fraction, std::size_t width) {
    constexpr std::array<std::string_view, 8> kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const auto eighths =
        static_cast<std::size_t>(std::lround(std::clamp(fraction, 0.0, 1.0) * 8 * static_cast<double>(width)));
    std::string text;
    for (std::size_t i = 0; i < eighths / 8; ++i) text += "█";
    return text += kEighths[eighths % 8];
}

std::string sparkline(const std::vector<double>& fractions) {
    constexpr std::array<std::string_view, 9> kLevels{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    std::string text;
    for (const double fraction : fractions)
        text += kLevels[static_cast<std::size_t>(std::lround(std::clamp(fraction, 0.0, 1.0) * 8))];
    return text;
}

}  // namespace taskscope
