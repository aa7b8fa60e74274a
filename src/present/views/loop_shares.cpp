#include "present/views/loop_shares.hpp"

#include "engine/query/loop_query.hpp"
#include "present/json/loops_json.hpp"

namespace taskscope::views {

void write_loop_shares(JsonWriter& json, const TraceView& view) {
    constexpr std::size_t kMostLoops = 30;
    const ProcessAnalysis& main = view.open.main();
    const std::vector<LoopTotals>& loops = view.summary.profile.loops;
    std::vector<LoopExplanation> explained;
    for (const LoopTotals& loop : std::span(loops).first(main.graph() ? std::min(loops.size(), kMostLoops) : 0)) {
        if (const Available<LoopExplanation> own = explain_loop(main.process, *main.graph(), loop.name))
            explained.push_back(*own);
    }
    json.field("count", loops.size());
    json.objects("loops", explained, [&](const LoopExplanation& own) { write_fields(json, own); });
}

}  // namespace taskscope::views
