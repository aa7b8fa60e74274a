// What the commands that read traces share: how a trace and a part of it are named, and how an answer is printed.
#pragma once

#include "cli/command.hpp"
#include "engine/query/selection.hpp"
#include "present/json/reports.hpp"
#include "present/text/reports.hpp"

namespace taskscope::cli {

class TimeUnitOption {
public:
    void declare(Options& options);
    std::optional<int> parsed() const;  // throws UsageError

private:
    std::optional<std::string> symbol_;
};

class SelectionOptions {
public:
    void declare(Options& options);
    Selection parsed() const;  // throws UsageError

private:
    std::optional<std::string> process_;
    std::optional<std::string> phase_;
    std::optional<std::string> region_;
    std::optional<std::string> from_;
    std::optional<std::string> to_;
    TimeUnitOption time_unit_;
};

void declare_trace(Options& options, std::optional<std::string>& path);

// With no path, the newest trace in the current directory.
std::string trace_path(const std::optional<std::string>& path);

// Warns on standard error of what was assumed or is wrong, and adds the same to `warned` unless that is null.
Trace open_trace(const std::optional<std::string>& path, const Selection& selection, std::string* warned = nullptr);
// For a command whose answer holds the warnings.
Trace open_trace_quietly(const std::optional<std::string>& path, const Selection& selection);

std::size_t parse_count(const std::string& option, const std::string& text, std::size_t least, std::size_t most);

// Throws InputError if standard output cannot take it.
void print(const std::string& text);

// `path` may be "-", for standard output. Throws InputError.
void write_output(const std::string& path, const std::string& content);

template <typename... Parts>
std::string answer_text(bool as_json, const Parts&... parts) {
    if (as_json) return json_object([&](JsonWriter& json) { write_fields(json, parts...); });
    Page page(Terminal::of(1));
    write_text(page, parts...);
    return page.text();
}

}  // namespace taskscope::cli
