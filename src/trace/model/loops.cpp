#include "trace/model/loops.hpp"

namespace taskscope {

std::span<const LoopNote> LoopFacts::notes_in(IdRange<StrandId> strands) const {
    const auto first =
        std::partition_point(notes.begin(), notes.end(), [&](const LoopNote& n) { return n.strand < strands.first; });
    return {first, std::find_if(first, notes.end(), [&](const LoopNote& n) { return n.strand >= strands.last; })};
}

LabelId LoopFacts::caller_of(TaskId team) const {
    const auto found =
        std::partition_point(callers.begin(), callers.end(), [&](const auto& entry) { return entry.first < team; });
    return found != callers.end() && found->first == team ? found->second : LabelId(0);
}

void LoopFacts::append(const LoopFacts& own, IdRange<StrandId> strands) {
    for (LoopNote note : own.notes) {
        note.strand = strands.first + note.strand.value;
        if (strands.contains(note.strand) && (notes.empty() || notes.back().strand <= note.strand))
            notes.push_back(note);
    }
    const auto known = static_cast<std::ptrdiff_t>(callers.size());
    callers.insert(callers.end(), own.callers.begin(), own.callers.end());
    std::inplace_merge(callers.begin(), callers.begin() + known, callers.end());
}

}  // namespace taskscope
