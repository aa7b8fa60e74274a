// Where a sweep keeps its traces.
#pragma once

#include <filesystem>

#include "base/file.hpp"
#include "record/repeat/sweep_plan.hpp"

namespace taskscope::repeat {

// While it lives, no other sweep can use the place.
class SweepDirectory {
public:
    // With none requested: that of an unfinished sweep of this plan here, or else a new one. Throws InputError.
    SweepDirectory(const std::string& requested, const SweepPlan& plan);

    const std::filesystem::path& path() const { return path_; }
    // An empty place for a trace, which gets its name once it is whole.
    std::filesystem::path fresh_draft() const;
    void mark_finished() const;

private:
    std::filesystem::path path_;
    FileDescriptor lock_;
};

}  // namespace taskscope::repeat
