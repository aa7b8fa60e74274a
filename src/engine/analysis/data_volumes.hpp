// The bytes of data that each task reads and writes, and those that were moved for it.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// Each is unknown where the trace lacks a datum's size, the mode of an access, or the transfers.
struct DataVolume {
    std::optional<std::uint64_t> read_bytes;
    std::optional<std::uint64_t> written_bytes;
    std::optional<std::uint64_t> moved_bytes;

    // What either side does not know, the sum does not.
    void add(const DataVolume& more);
};

class DataVolumes {
public:
    explicit DataVolumes(const Process& process);

    // False if no datum has a size, so that nothing is known of any task.
    bool observed() const { return observed_; }
    DataVolume of(TaskId task) const;

private:
    const Process& process_;
    bool observed_;
    Column<TaskId, std::uint64_t> moved_bytes_;  // empty without transfers
};

}  // namespace taskscope
