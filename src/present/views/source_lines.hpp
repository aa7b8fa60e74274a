// The lines of a kernel, loop, lock or function, with their time.
#pragma once

#include "present/json/json_writer.hpp"
#include "present/timeline/view.hpp"
#include "present/views/source_files.hpp"

namespace taskscope::views {

struct Place {
    std::string_view kind;
    std::string name;
    std::string source;  // "file:line"
    Ns time_ns = 0;      // of a lock: that it was waited for
};

// The longest of each kind.
std::vector<Place> places_of(const TraceView& view);

void write_places(JsonWriter& json, const std::vector<Place>& places);
// Returns the file's path, or nothing if it could not be shown.
std::optional<std::string> write_lines(JsonWriter& json, const TraceView& view, const Place& place,
                                       const SourceFiles& files);

}  // namespace taskscope::views
