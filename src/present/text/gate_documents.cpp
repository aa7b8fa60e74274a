#include "present/text/gate_documents.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

// As character references, which start no markup, link or mention.
std::string markdown_text(std::string_view text) {
    std::string result;
    for (const char c : printable(text)) {
        const bool is_markup = std::string_view("\\`*_[]<>|&~#!$@:").find(c) != std::string_view::npos;
        result += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    }
    return result;
}

std::string side_row(std::string_view side, const std::string& name, const std::vector<Ns>& times_ns) {
    return fmt::format("| {} | {} | {} | {} | {} to {} |\n", side, markdown_text(name), times_ns.size(),
                       format_duration(std::llrint(median_of({times_ns.begin(), times_ns.end()}))),
                       format_duration(std::ranges::min(times_ns)), format_duration(std::ranges::max(times_ns)));
}

std::string test_case(const std::string& name, Verdict verdict, const std::string& message) {
    const std::string_view element = verdict == Verdict::Regression ? "failure" : "skipped";
    const std::string body = verdict == Verdict::Pass
                                 ? fmt::format("<system-out>{}</system-out>", xml_text(message))
                                 : fmt::format(R"(<{} message="{}"/>)", element, xml_text(message));
    return fmt::format("    <testcase classname=\"taskscope.gate\" name=\"{}\">{}</testcase>\n", xml_text(name), body);
}

}  // namespace

std::string verdict_line(const GateResult& result) {
    const std::string sample = result.settings.paired
                                   ? count_of(result.a_ns.size(), "pair")
                                   : fmt::format("{} and {} runs", result.a_ns.size(), result.b_ns.size());
    return fmt::format("{}: B takes {} against A, between {} and {} ({}, tolerance {:g}%)", name_of(result.verdict),
                       format_change(result.change), format_change(result.lower), format_change(result.upper), sample,
                       100 * result.settings.tolerance);
}

std::string gate_markdown(const GateResult& result, const std::string& a, const std::string& b) {
    std::string text = fmt::format("### Performance gate\n\n**{}**\n\n", verdict_line(result));
    text += "| | What ran | Runs | Median | Range |\n|---|---|--:|--:|--:|\n";
    text += side_row("A", a, result.a_ns) + side_row("B", b, result.b_ns);
    if (!result.slower_kernels.empty()) text += "\n| Slower kernel | Change |\n|---|--:|\n";
    for (const KernelRegression& kernel : result.slower_kernels)
        text += fmt::format("| {} | {} |\n", markdown_text(kernel.name), format_change(kernel.change));
    if (!result.unmatched_kernels.empty())
        text += fmt::format("\nNot in every run, and so not compared: {}.\n",
                            markdown_text(fmt::to_string(fmt::join(result.unmatched_kernels, ", "))));
    if (result.runs_needed)
        text += fmt::format("\nAt this noise, about {} runs of each would decide it.\n", *result.runs_needed);
    return text;
}

std::string gate_junit(const GateResult& result, const std::string& a, const std::string& b) {
    std::string cases =
        test_case("wall time", result.verdict, fmt::format("{}. A: {}. B: {}", verdict_line(result), a, b));
    for (const KernelRegression& kernel : result.slower_kernels)
        cases += test_case("kernel " + kernel.name, Verdict::Regression, "slower: " + format_change(kernel.change));
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="taskscope gate" tests="{}" failures="{}" errors="0" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                       1 + result.slower_kernels.size(),
                       result.slower_kernels.size() + (result.verdict == Verdict::Regression ? 1 : 0),
                       result.verdict == Verdict::Inconclusive ? 1 : 0, cases);
}

}  // namespace taskscope
