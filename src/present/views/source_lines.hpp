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

// It reads each file once, however many places lie in it.
class SourceLines {
public:
    SourceLines(const TraceView& view, const SourceFiles& files) : view_(view), files_(files) {}

    // Returns the file's path, or nothing if it could not be shown.
    std::optional<std::string> write(JsonWriter& json, const Place& place);

private:
    struct TimedFile {
        Available<SourceFiles::File> text;
        std::map<std::uint32_t, Ns> by_line_ns;
    };

    TimedFile& file_named(const std::string& name);

    const TraceView& view_;
    const SourceFiles& files_;
    std::map<std::string, TimedFile> read_;
};

}  // namespace taskscope::views
