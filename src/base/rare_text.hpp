// A string that most rows of a large table leave empty: it then takes only a pointer.
#pragma once

#include <memory>
#include <string>

namespace taskscope {

class RareText {
public:
    RareText() = default;
    // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a string
    RareText(std::string text) : text_(text.empty() ? nullptr : std::make_unique<std::string>(std::move(text))) {}
    RareText(const RareText& other) : text_(other.empty() ? nullptr : std::make_unique<std::string>(*other.text_)) {}
    RareText(RareText&&) = default;
    RareText& operator=(const RareText& other) { return *this = RareText(other); }
    RareText& operator=(RareText&&) = default;
    ~RareText() = default;

    bool empty() const { return !text_; }
    const std::string& str() const {
        static const std::string kEmpty;
        return text_ ? *text_ : kEmpty;
    }
    operator const std::string&() const { return str(); }  // NOLINT(google-explicit-constructor)

private:
    std::unique_ptr<const std::string> text_;
};

}  // namespace taskscope
