#include <fmt/format.h>
#include <sstream>

#include "base/text.hpp"
#include "cli/common.hpp"

// The assembler takes in the manual's page, so that there is one text.
__asm__(".section .rodata\nfindings_page: .incbin \"" TASKSCOPE_FINDINGS_PAGE "\"\n.byte 0\n.previous");
extern "C" __attribute__((visibility("hidden"))) const char findings_page[];

namespace taskscope::cli {
namespace {

struct Section {
    std::string id;
    std::vector<std::string> paragraphs{""};
};

std::vector<Section> sections() {
    std::vector<Section> all;
    bool inside = false;
    std::istringstream page(findings_page);
    for (std::string line; std::getline(page, line);) {
        if (line.starts_with('#')) {
            if ((inside = line.starts_with("### "))) all.push_back({line.substr(4)});
        } else if (inside) {
            std::erase(line, '*');
            std::string& paragraph = all.back().paragraphs.back();
            line.empty() ? void(all.back().paragraphs.emplace_back())
                         : void(paragraph += (paragraph.empty() ? "" : " ") + line);
        }
    }
    return all;
}

int run(const std::optional<std::string>& id) {
    const std::vector<Section> all = sections();
    std::vector<std::string> ids;
    ids.reserve(all.size());
    for (const Section& section : all) ids.push_back(section.id);
    Page page(Terminal::of(1));
    if (!id) {
        page.paragraph("", fmt::format("`taskscope help ID` explains a finding: {}.", fmt::join(ids, ", ")));
        page.line("`taskscope --help` lists the commands.");
    } else if (const auto section = std::ranges::find(all, *id, &Section::id); section != all.end()) {
        page.line(section->id, Style::Bold);
        for (const std::string& paragraph : section->paragraphs) {
            if (paragraph.empty()) continue;
            page.blank();
            page.paragraph("", paragraph);
        }
    } else {
        throw UsageError("there is no finding '{}'; the nearest are {}. A command has `--help`", *id,
                         fmt::join(near_matches(*id, ids), ", "));
    }
    print(page.text());
    return 0;
}

}  // namespace

Command help_command() {
    return {"help", "What a finding means, how to confirm it and how to mend it", [](Options& options) {
                auto id = std::make_shared<std::optional<std::string>>();
                options.optional("FINDING", "", *id, "Its id, as the summary gives it; left out, all are listed");
                return [id] { return run(*id); };
            }};
}

}  // namespace taskscope::cli
