// TensorFlow's operations name their inputs. Its flows repeat only those that change rows.
#pragma once

#include "trace/import/chrome/events.hpp"

namespace taskscope::import::chrome {

class Dataflow {
public:
    // Returns the key of the operation's task.
    std::uint64_t add(const Event& operation);
    // Once the tasks have their runs. False if no operation names an input.
    bool add_edges(ProcessDraft& process, Draft& draft, const std::string& path);

private:
    struct Use {
        std::uint64_t task;
        std::uint64_t node;  // the hash of its name
    };

    Pile<Use> outputs_;
    Pile<Use> inputs_;
};

}  // namespace taskscope::import::chrome
