// Takes a JSON file apart into trace events, one at a time.
#pragma once

#include <array>
#include <functional>

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::chrome {

enum class Member : std::uint8_t {
    Phase,
    Name,
    Category,
    Pid,
    Tid,
    Time,
    Duration,
    Id,
    LocalId,
    BindId,
    BindingPoint,
    FlowIn,
    FlowOut,
    kCount
};

// All values are text: producers disagree on what is a number, and a double cannot hold a time exactly.
struct Argument {
    std::string_view parent;  // the argument whose member this is; empty at the top
    std::string_view name;    // the items of an array repeat it
    std::string_view value;
    bool is_string = false;
};

// As Perfetto has them: a flow passes through each event with its id, in order of time.
struct BoundFlow {
    std::uint64_t id = 0;
    bool terminates = false;
};

// Its texts are valid only during the visit.
struct Event {
    std::array<std::string_view, static_cast<std::size_t>(Member::kCount)> members;
    std::vector<Argument> arguments;
    std::vector<BoundFlow> flows;
    std::uint64_t number = 0;  // from 1

    std::string_view operator[](Member member) const { return members[static_cast<std::size_t>(member)]; }
    // Empty if absent.
    std::string_view argument(std::string_view name) const {
        for (const Argument& known : arguments) {
            if (known.name == name && known.parent.empty()) return known.value;
        }
        return {};
    }
};

using EventSink = std::function<void(const Event&)>;

// PyTorch's `distributedInfo`.
struct JobPlace {
    std::optional<int> rank;
    std::uint32_t ranks = 0;
};

// Throws InputError. Tells the draft if the file is cut off, or is an export of ours.
JobPlace read_events(InputFile& file, Draft& draft, const EventSink& visit);

}  // namespace taskscope::import::chrome
