#include "present/text/sampled_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace taskscope {
namespace {

// With less, a few samples decide the order.
constexpr Ns kLeastSampledNs = 50'000'000;
constexpr double kNotableShare = 0.05;
constexpr std::size_t kShownFunctions = 5;
constexpr std::size_t kShownThreads = 7;

using Shares = std::vector<std::pair<std::string, Ns>>;

// "solve 61%, read 20%": the few largest.
std::string largest_shares(Shares parts, Ns whole_ns) {
    constexpr std::size_t kMostParts = 3;
    std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
    std::vector<std::string> texts;
    for (const auto& [name, time_ns] : parts) {
        if (texts.size() < kMostParts && ratio(time_ns, whole_ns) >= kNotableShare)
            texts.push_back(fmt::format("{} {}", name, format_percent(std::min(1.0, ratio(time_ns, whole_ns)))));
    }
    return fmt::to_string(fmt::join(texts, ", "));
}

// Only a table's first column is shortened to fit.
std::string clipped(std::string text, std::size_t bytes) {
    if (text.size() <= bytes) return text;
    for (bytes -= 3; bytes > 0 && (text[bytes] & 0xC0) == 0x80;) --bytes;
    return text.substr(0, bytes) + "...";
}

std::string hottest_line(const FunctionTimes& times) {
    const auto hottest = std::max_element(times.lines_ns.begin(), times.lines_ns.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
    if (hottest == times.lines_ns.end()) return "";
    const auto& [place, inlined] = hottest->first;
    return inlined.empty() ? place : fmt::format("{} in {}", place, inlined.front().first);
}

void write_function_table(Page& page, const SampledProfile& sampled, bool everything) {
    Ns all_ns = 0;
    for (const auto& [key, times] : sampled.functions) all_ns += times.self_ns;
    if (all_ns < (everything ? 1 : kLeastSampledNs)) return;
    auto listed = sampled.functions_by(&FunctionTimes::self_ns);
    if (!everything && listed.size() > kShownFunctions) {
        // The one to tune need not be among the hottest.
        const auto* on_path = sampled.functions_by(&FunctionTimes::path_ns).front();
        listed.resize(kShownFunctions);
        if (on_path->second.path_ns > 0 && std::find(listed.begin(), listed.end(), on_path) == listed.end())
            listed.back() = on_path;
    }
    Table table{"lrr", {"function", "self", "share"}};
    if (sampled.has_callers) table.header.emplace_back("with callees");
    if (sampled.has_path) table.header.emplace_back("on path");
    table.alignment.resize(table.header.size(), 'r');
    table.header.insert(table.header.end(), {"module", "hottest line"});
    table.alignment += "ll";
    for (const auto* function : listed) {
        const auto& [key, times] = *function;
        if (times.with_callees_ns == 0) continue;
        auto& row = table.rows.emplace_back(
            std::vector{key.name, format_duration(times.self_ns), format_percent(ratio(times.self_ns, all_ns))});
        if (sampled.has_callers) row.push_back(format_duration(times.with_callees_ns));
        if (sampled.has_path) row.push_back(format_duration(times.path_ns));
        row.insert(row.end(), {clipped(key.module, 20), clipped(hottest_line(times), 32)});
    }
    page.blank();
    page.table(std::move(table));
}

void write_serial_parts(Page& page, const Summary& summary) {
    const CoreUse& serial = summary.sampled.serial;
    if (serial.total_ns < kLeastSampledNs || ratio(serial.total_ns, summary.trace.wall_ns()) < kNotableShare) return;
    Shares parts{{"the kernel", serial.system_ns().value_or(0)},
                 {"blocked", serial.blocked_ns()},
                 {"preempted", serial.preempted_ns()}};
    for (const auto& [key, times] : summary.sampled.functions) parts.emplace_back(key.name, times.serial_ns);
    if (const std::string text = largest_shares(std::move(parts), serial.total_ns); !text.empty())
        page.paragraph("", fmt::format("The serial parts, {}: {}.", format_duration(serial.total_ns), text));
}

// What it did more of than the others did on average.
void write_late_rank(Page& page, const Summary& summary) {
    if (!summary.job || !summary.spans_ranks()) return;
    const std::vector<RankSummary>& ranks = summary.job->ranks;
    const RankSummary& late = *std::max_element(ranks.begin(), ranks.end(), [&](const auto& a, const auto& b) {
        return summary.caused_wait_ns(a) < summary.caused_wait_ns(b);
    });
    const auto others = static_cast<Ns>(ranks.size() - 1);
    if (ratio(summary.caused_wait_ns(late).value_or(0), others * summary.trace.wall_ns()) < kNotableShare) return;
    std::map<std::string, Ns> excess_ns;
    for (const auto& [key, thread] : summary.sampled.threads) {
        for (const auto& [name, time_ns] : thread.functions_ns)
            excess_ns[name] += key.first == late.process ? time_ns : -time_ns / others;
    }
    const auto most = std::max_element(excess_ns.begin(), excess_ns.end(),
                                       [](const auto& a, const auto& b) { return a.second < b.second; });
    if (most == excess_ns.end() || most->second < kLeastSampledNs) return;
    page.paragraph("", fmt::format("Rank {}, which the others wait for most, spends {} more than they do in {}.",
                                   late.rank, format_duration(most->second), most->first));
}

void write_thread_table(Page& page, const Summary& summary, bool everything) {
    std::vector<const decltype(summary.sampled.threads)::value_type*> listed;
    for (const auto& thread : summary.sampled.threads) listed.push_back(&thread);
    std::stable_sort(listed.begin(), listed.end(),
                     [](auto* a, auto* b) { return a->second.use.on_core_ns() > b->second.use.on_core_ns(); });
    if (listed.empty() || (!everything && listed.front()->second.use.total_ns < kLeastSampledNs)) return;
    const std::size_t hidden = everything ? 0 : listed.size() - std::min(listed.size(), kShownThreads);
    listed.resize(listed.size() - hidden);
    Table table{"lrrrrrrl", {"thread", "total", "on core", "system", "preempted", "blocked", "faults", "mostly in"}};
    for (const auto* entry : listed) {
        const auto& [name, use, functions_ns] = entry->second;
        const auto share = [whole_ns = use.total_ns](Ns time_ns) { return format_percent(ratio(time_ns, whole_ns)); };
        const std::optional<Ns> system_ns = use.system_ns();
        table.rows.push_back({fmt::format("{} {}", entry->first.second, name), format_duration(use.total_ns),
                              share(use.on_core_ns()), system_ns ? share(*system_ns) : "-", share(use.preempted_ns()),
                              share(use.blocked_ns()), format_count(static_cast<std::uint64_t>(use.page_faults())),
                              clipped(entry->second.hottest_function(), 32)});
    }
    page.blank();
    page.table(std::move(table));
    if (hidden > 0) page.line("and " + count_of(hidden, "more thread"), Style::Faint);
}

}  // namespace

void write_core_use(Page& page, const SampledProfile& sampled, bool everything) {
    const CoreUse& use = sampled.executing;
    const auto share = [&](Ns time_ns) { return format_percent(ratio(time_ns, use.total_ns)); };
    const Ns system_ns = use.system_ns().value_or(0);
    if (sampled.splits_executing() &&
        (everything ||
         (use.total_ns >= kLeastSampledNs && ratio(use.on_core_ns() - system_ns, use.total_ns) < 1 - kNotableShare))) {
        std::string text = share(use.on_core_ns()) + " on a core";
        if (ratio(system_ns, use.total_ns) >= kNotableShare)
            text += fmt::format(" (system {}, {})", share(system_ns),
                                count_of(static_cast<std::uint64_t>(use.page_faults()), "fault"));
        text += fmt::format(", {} preempted", share(use.preempted_ns()));
        const std::string by_whom =
            largest_shares({{"own threads", use.off_core_ns(SampleKind::PreemptedByProgram)},
                            {"taskscope", use.off_core_ns(SampleKind::PreemptedByUs)},
                            {"other processes", use.off_core_ns(SampleKind::PreemptedByOthers)}},
                           use.total_ns);
        if (!by_whom.empty()) text += fmt::format(" ({})", by_whom);
        page.paragraph("in executing  ", fmt::format("{}, {} blocked", text, share(use.blocked_ns())));
    }
    const CoreUse& waiting = sampled.waiting;
    if (sampled.has_events() && waiting.total_ns > 0 &&
        (everything ||
         (waiting.on_core_ns() >= kLeastSampledNs && ratio(waiting.on_core_ns(), use.total_ns) >= kNotableShare))) {
        page.paragraph("in waiting    ", fmt::format("{} spinning, {} preempted, {} asleep",
                                                     format_percent(ratio(waiting.on_core_ns(), waiting.total_ns)),
                                                     format_percent(ratio(waiting.preempted_ns(), waiting.total_ns)),
                                                     format_percent(ratio(waiting.blocked_ns(), waiting.total_ns))));
    }
}

void write_sampled(Page& page, const Summary& summary, bool everything) {
    const SampledProfile& sampled = summary.sampled;
    if (sampled.has_events()) {
        write_function_table(page, sampled, everything);
        write_serial_parts(page, summary);
        write_late_rank(page, summary);
    }
    const bool only_threads = summary.profile.tasks == 0 && summary.profile.parallel_regions.empty() && !summary.job;
    if (sampled.has_threads() && (everything || only_threads)) write_thread_table(page, summary, everything);
    if (sampled.has_events() || sampled.lacking.empty() || sampled.lacking == kNotSampled) return;
    page.blank();
    page.paragraph(
        "", fmt::format("Functions and each kernel's time off a core are unavailable, because {}.", sampled.lacking),
        Style::Faint);
}

}  // namespace taskscope
