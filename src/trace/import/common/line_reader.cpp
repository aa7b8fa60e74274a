#include "trace/import/common/line_reader.hpp"

#include <cstring>

#include "base/error.hpp"
#include "trace/import/common/limits.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import {
namespace {

constexpr std::size_t kFirstBufferBytes = std::size_t{64} << 10;

char terminator_of(std::string_view head) { return contains(head, "\n") || !contains(head, "\r") ? '\n' : '\r'; }

}  // namespace

LineReader::LineReader(InputFile& file)
    : file_(file), terminator_(terminator_of(file.head())), buffer_(kFirstBufferBytes) {}

std::optional<std::string_view> LineReader::next() {
    if (unterminated_) return std::nullopt;
    ++number_;
    std::size_t end = pending_.find(terminator_);
    while (end == std::string_view::npos) {
        const std::size_t searched = pending_.size();
        if (!refill()) {
            unterminated_ = true;
            return trimmed(pending_).empty() ? std::nullopt : std::optional(trimmed(pending_));
        }
        end = pending_.find(terminator_, searched);
    }
    const std::string_view line = pending_.substr(0, end);
    pending_.remove_prefix(end + 1);
    return trimmed(line);
}

bool LineReader::refill() {
    const std::size_t kept = pending_.size();
    if (kept >= kMaxLineBytes) fail(fmt::format("the line is longer than the limit of {} MiB", kMaxLineBytes >> 20));
    if (kept > 0 && pending_.data() != buffer_.data()) std::memmove(buffer_.data(), pending_.data(), kept);
    if (kept == buffer_.size()) buffer_.resize(2 * kept);
    const std::size_t added = file_.read(std::span(buffer_).subspan(kept));
    pending_ = {buffer_.data(), kept + added};
    return added > 0;
}

std::string LineReader::place_of(std::size_t line) const { return fmt::format("{}:{}", file_.path(), line); }

void LineReader::fail(std::string_view cause) const { throw InputError("{}: {}", place(), cause); }

std::string_view take_first_statement(std::string_view& text) {
    const char terminator = terminator_of(text);
    while (!text.empty()) {
        const std::string_view line = trimmed(take_until(text, terminator));
        if (!line.empty() && !line.starts_with('#')) return line;
    }
    return {};
}

}  // namespace taskscope::import
