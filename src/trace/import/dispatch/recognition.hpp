#pragma once

#include <map>
#include <string>
#include <vector>

namespace taskscope::import {

// Those of one producer are in the order in which they must be read.
enum class Format : std::uint8_t {
    Unknown,
    Native,
    Paje,
    StarpuTasks,
    StarpuGraph,
    ParsecProfile,
    ParsecGraph,
    Otf2,
    Chrome,
    Taskflow,
    Perfetto,
    Nsight
};

std::string_view name_of(Format format);

// With `strictly`, JSON, DOT and SQLite count only if their start shows that they are traces.
Format recognise(std::string_view head, bool strictly);

using FilesByFormat = std::map<Format, std::vector<std::string>>;

struct Survey {
    FilesByFormat traces;               // in order of name
    std::vector<std::string> failures;  // a message for each file that could not be looked at
};

// Of the regular files directly in `directory`. Throws InputError.
Survey survey(const std::string& directory);

}  // namespace taskscope::import
