#include "present/text/loops_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace taskscope {

Table loop_table(std::span<const LoopTotals> loops) {
    Table table{"lrrrrr", {"loop", "executions", "threads", "work", "imbalance", "runtime"}};
    const bool told = std::any_of(loops.begin(), loops.end(), [](const LoopTotals& loop) {
        return loop.iterations || loop.schedule != LoopSchedule::Unknown;
    });
    if (told) {
        table.alignment += "rl";
        table.header.insert(table.header.end(), {"iterations", "schedule"});
    }
    for (const LoopTotals& loop : loops) {
        const auto if_weighed = [&](const std::string& text) { return loop.is_weighed ? text : "-"; };
        auto& row = table.rows.emplace_back(std::vector{
            loop.name, format_count(loop.count), if_weighed(format_count(loop.threads)), format_duration(loop.work_ns),
            if_weighed(format_duration(loop.imbalance_ns)), if_weighed(format_duration(loop.runtime_ns))});
        if (!told) continue;
        row.push_back(loop.iterations ? format_count(*loop.iterations) : "-");
        row.push_back(loop.schedule != LoopSchedule::Unknown ? loop.schedule_text() : "-");
    }
    return table;
}

void write_text(Page& page, const LoopExplanation& explanation) {
    constexpr std::size_t kWorkBarWidth = 20;
    const LoopTotals& all = explanation.all;
    const std::string runs = explanation.loops.size() == 1
                                 ? "ran " + count_of(all.count, "time")
                                 : fmt::format("has {}, which ran {}", count_of(explanation.loops.size(), "loop"),
                                               count_of(all.count, "time"));
    page.paragraph("",
                   fmt::format("{} {}{}.", explanation.name, runs,
                               all.is_weighed ? ", for " + format_duration(all.length_ns()) + " in all" : ""),
                   Style::Bold);
    page.paragraph("", explanation.verdict);
    page.blank();
    page.table(loop_table(explanation.loops));
    Ns most_ns = 0;
    for (const auto& [worker, work_ns] : explanation.by_worker_ns) most_ns = std::max(most_ns, work_ns);
    Table workers{"lrl", {"worker", "work", ""}};
    for (const auto& [worker, work_ns] : explanation.by_worker_ns)
        workers.rows.push_back({worker, format_duration(work_ns), bar(ratio(work_ns, most_ns), kWorkBarWidth)});
    page.blank();
    if (!workers.rows.empty()) page.table(std::move(workers));
}

}  // namespace taskscope
