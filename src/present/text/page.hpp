// Text for a terminal. Everything that goes through here is made printable, so names cannot steer the terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace taskscope {

enum class Style : std::uint8_t { Plain, Bold, Faint, Good, Warning, Bad };

struct Terminal {
    bool colour = false;
    std::size_t width = 110;

    // Colour only on a terminal, and never under NO_COLOR.
    static Terminal of(int fd);
};

struct Table {
    // 'l' or 'r' for each column. A first column that does not fit is shortened in its middle.
    std::string alignment;
    std::vector<std::string> header;  // may be empty
    std::vector<std::vector<std::string>> rows;
};

class Page {
public:
    explicit Page(Terminal terminal) : terminal_(terminal) {}

    void line(std::string_view text, Style style = Style::Plain);
    // Wraps at the terminal's width. `lead` starts the first line; the others are indented to match it.
    void paragraph(std::string_view lead, std::string_view text, Style style = Style::Plain);
    void table(Table table);
    // At most one in a row, and none at the top.
    void blank();

    const std::string& text() const { return text_; }

private:
    Terminal terminal_;
    std::string text_;
};

// `fraction` of `width` columns, in eighths of a column.
std::string bar(double fraction, std::size_t width);
// One column for each fraction.
std::string sparkline(const std::vector<double>& fractions);

}  // namespace taskscope
