#include "trace/import/common/dot_reader.hpp"

#include "base/error.hpp"
#include "trace/import/common/line_reader.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import {
namespace {

enum class Token : std::uint8_t { Word, Quoted, Arrow, Symbol, End };

bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.' ||
           static_cast<unsigned char>(c) >= 0x80;
}

class Tokenizer {
public:
    explicit Tokenizer(InputFile& file) : lines(file) { advance(); }

    void advance() {
        text.clear();
        token = skip_to_token() ? read_token() : Token::End;
    }

    bool at_name() const { return token == Token::Word || token == Token::Quoted; }
    bool at(char symbol) const { return token == Token::Symbol && text.front() == symbol; }
    bool skip(char symbol) {
        const bool found = at(symbol);
        if (found) advance();
        return found;
    }

    LineReader lines;
    Token token = Token::End;
    std::string text;

private:
    bool next_line() {
        const auto line = lines.next();
        rest_ = line.value_or("");
        return line.has_value();
    }

    bool skip_to_token() {
        while (true) {
            rest_ = trimmed(rest_);
            if (rest_.starts_with("/*")) {
                while (!contains(rest_, "*/")) {
                    if (!next_line()) return false;
                }
                rest_.remove_prefix(rest_.find("*/") + 2);
            } else if (!rest_.empty() && !rest_.starts_with("//") && !rest_.starts_with('#')) {
                return true;
            } else if (!next_line()) {
                return false;
            }
        }
    }

    char take() {
        const char c = rest_.front();
        rest_.remove_prefix(1);
        return c;
    }

    Token read_token() {
        if (rest_.starts_with("->")) {
            rest_.remove_prefix(2);
            return Token::Arrow;
        }
        const char first = take();
        if (first == '"') return read_quoted();
        if (first == '<') return read_html();
        text = first;
        if (first != '-' && !is_word_character(first)) return Token::Symbol;
        while (!rest_.empty() && is_word_character(rest_.front())) text += take();
        return Token::Word;
    }

    bool continue_text() {
        if (text.size() > kMaxLineBytes)
            lines.fail(fmt::format("a text is longer than the limit of {} MiB", kMaxLineBytes >> 20));
        text += '\n';
        return next_line();
    }

    Token read_quoted() {
        do {
            while (!rest_.empty()) {
                const char c = take();
                if (c == '"') return Token::Quoted;
                text += c == '\\' && (rest_.starts_with('"') || rest_.starts_with('\\')) ? take() : c;
            }
        } while (continue_text());
        return Token::End;
    }

    Token read_html() {
        std::size_t depth = 1;
        do {
            while (!rest_.empty()) {
                const char c = take();
                if (c == '<') ++depth;
                if (c == '>' && --depth == 0) return Token::Quoted;
                text += c;
            }
        } while (continue_text());
        return Token::End;
    }

    std::string_view rest_;
};

class Parser {
public:
    Parser(InputFile& file, const std::function<void(const DotStatement&)>& visit) : in_(file), visit_(visit) {}

    // False if the file ends inside the graph.
    bool parse() {
        std::size_t depth = 0;
        bool begun = false;
        while (in_.token != Token::End) {
            if (in_.at('{')) {
                if (++depth > kMaxSyntaxDepth)
                    in_.lines.fail(fmt::format("braces nest deeper than the limit of {}", kMaxSyntaxDepth));
                begun = true;
            } else if (in_.at('}')) {
                if (depth-- == 0) in_.lines.fail("this '}' closes nothing");
            } else if (depth > 0 && !in_.at(';') && !in_.at(',')) {
                if (!read_statement()) return false;
                continue;
            }
            in_.advance();
        }
        return begun && depth == 0;
    }

    std::size_t line() const { return in_.lines.number(); }

private:
    bool take_name(std::string& name) {
        if (!in_.at_name()) {
            if (in_.token == Token::End || in_.lines.unterminated()) return false;
            in_.lines.fail("a name was expected, not " + quoted(in_.token == Token::Arrow ? "->" : in_.text));
        }
        name = in_.text;
        in_.advance();
        while (in_.skip('+') && in_.at_name()) {
            name += in_.text;
            in_.advance();
        }
        return true;
    }

    bool read_statement() {
        const std::string_view keyword = in_.token == Token::Word ? std::string_view(in_.text) : "";
        const bool sets_defaults = keyword == "graph" || keyword == "node" || keyword == "edge";
        if (keyword == "subgraph") {
            in_.advance();
            if (in_.at_name()) in_.advance();
            return true;
        }
        statement_.nodes.clear();
        statement_.attributes.clear();
        statement_.line = in_.lines.number();
        if (!read_nodes()) return false;
        if (in_.skip('=')) return take_name(unused_);
        while (in_.skip('[')) {
            if (!read_attributes()) return false;
        }
        // Without a sign that the statement is over, its last name may be a part of one.
        if (in_.token == Token::End && statement_.attributes.empty()) return false;
        if (!sets_defaults) visit_(statement_);
        return true;
    }

    bool read_nodes() {
        while (take_name(statement_.nodes.emplace_back())) {
            while (in_.skip(':')) {
                if (!take_name(unused_)) return false;
            }
            if (in_.token != Token::Arrow) return true;
            in_.advance();
        }
        return false;
    }

    bool read_attributes() {
        while (!in_.skip(']')) {
            auto& [name, value] = statement_.attributes.emplace_back();
            if (!take_name(name) || (in_.skip('=') && !take_name(value))) return false;
            if (!in_.skip(',')) in_.skip(';');
        }
        return true;
    }

    Tokenizer in_;
    const std::function<void(const DotStatement&)>& visit_;
    DotStatement statement_;
    std::string unused_;
};

}  // namespace

std::string_view DotStatement::attribute(std::string_view name) const {
    for (const auto& [known, value] : attributes) {
        if (known == name) return value;
    }
    return {};
}

bool is_dot(std::string_view head) {
    while (true) {
        head = trimmed(head);
        const bool block_comment = head.starts_with("/*");
        if (!block_comment && !head.starts_with("//") && !head.starts_with('#')) break;
        const std::size_t end = block_comment ? head.find("*/") : head.find_first_of("\r\n");
        if (end == std::string_view::npos) return false;
        head.remove_prefix(end + (block_comment ? 2 : 1));
    }
    return head.starts_with("digraph") || head.starts_with("strict digraph");
}

void read_dot(InputFile& file, Draft& draft, const std::function<void(const DotStatement&)>& visit) {
    Parser parser(file, visit);
    if (!parser.parse() || file.cut_short()) draft.note_cut(file.path(), parser.line());
}

}  // namespace taskscope::import
