// The lines of a text file, one at a time.
#pragma once

#include <vector>

#include "trace/import/common/input_file.hpp"

namespace taskscope::import {

class LineReader {
public:
    explicit LineReader(InputFile& file);

    // Without blanks at either end, and valid until the next call. Nothing at the end of the file.
    std::optional<std::string_view> next();

    const std::string& path() const { return file_.path(); }
    std::size_t number() const { return number_; }
    // The file ends in this line, so it may be cut off.
    bool unterminated() const { return unterminated_; }

    std::string place() const { return place_of(number_); }
    std::string place_of(std::size_t line) const;
    [[noreturn]] void fail(std::string_view cause) const;

private:
    bool refill();

    InputFile& file_;
    char terminator_;
    std::vector<char> buffer_;
    std::string_view pending_;
    std::size_t number_ = 0;
    bool unterminated_ = false;
};

// The first line of `text` that is neither blank nor a comment starting with '#'. It is removed, with all before it.
std::string_view take_first_statement(std::string_view& text);

}  // namespace taskscope::import
