#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::starpu {

// "266", or "0_266" under MPI.
struct JobId {
    std::optional<int> rank;
    std::uint64_t number = 0;

    static std::optional<JobId> parse(std::string_view text) {
        std::optional<int> rank;
        if (contains(text, "_") && !(rank = parse_number<int>(take_until(text, '_')))) return std::nullopt;
        const auto number = parse_number<std::uint64_t>(text);
        return number ? std::optional(JobId{rank, *number}) : std::nullopt;
    }

    TaskRef task_in(Draft& draft) const {
        ProcessDraft& process = draft.process_with_rank(rank);
        return {process.index, process.task_with(number)};
    }
};

}  // namespace taskscope::import::starpu
