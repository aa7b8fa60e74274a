#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::starpu {

// What StarPU puts between the last users of a datum and the next, in place of an edge for each pair. Under MPI it is
// a join, or the chains of edges through other ranks would break there. Otherwise the count of edges is the file's own.
inline constexpr std::string_view kJoinName = "_starpu_sync_task";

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
