// Tells traces apart by their content, and hands each to its importer.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope::import {

struct ReadOptions {
    std::optional<int> time_unit;        // nanoseconds, as a power of ten
    std::vector<std::size_t> processes;  // the others need not be loaded; empty for all
};

// A file, or a directory whose files belong together. Throws InputError.
Trace read_trace(const std::string& path, const ReadOptions& options = {});

// Whether `read_trace` would take this for a trace, or for a part of one. Looks at the start of files only.
bool is_trace(const std::string& path);

}  // namespace taskscope::import
