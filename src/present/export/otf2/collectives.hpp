// Collectives in OTF2's terms.
#pragma once

#include <otf2/otf2.h>

#include "present/export/common/contents.hpp"

namespace taskscope::exporting {

struct CollectiveOperation {
    OTF2_CollectiveOp code;
    bool blocks = true;
};

CollectiveOperation operation_of(std::string_view call);

class Communicators {
public:
    struct Communicator {
        std::uint32_t index = 0;
        std::vector<std::uint64_t> processes;  // those of the export that used it, in order
        std::map<std::int32_t, std::uint32_t> place_of_rank;
    };

    explicit Communicators(const Contents& contents);

    const std::map<std::uint64_t, Communicator>& all() const { return all_; }
    std::uint32_t root_of(const Collective& collective) const;

private:
    std::map<std::uint64_t, Communicator> all_;
};

}  // namespace taskscope::exporting
