#include "cli/common.hpp"
#include "cli/module_options.hpp"
#include "present/modules/feed.hpp"
#include "record/launch/installation.hpp"

namespace taskscope::cli {
namespace {

std::filesystem::path own_modules() { return launch::library_directory() / "modules"; }

void write_fields(JsonWriter& json, const modules::Catalog& catalog) {
    json.objects("modules", catalog.modules, [&](const modules::Module& module) {
        json.field("name", module.name);
        json.field("description", module.description);
        json.field("file", module.file.string());
    });
    json.field("warnings", catalog.failures);
}

void write_text(Page& page, const modules::Catalog& catalog) {
    for (const modules::Module& module : catalog.modules) {
        page.paragraph(fmt::format("{:<15} ", module.name), module.description);
        page.line(fmt::format("{:<16}{}", "", module.file.string()), Style::Faint);
    }
    for (const std::string& failure : catalog.failures) page.paragraph("warning: ", failure, Style::Warning);
    page.blank();
    page.line(fmt::format("Choose one with --module NAME. Yours are found through {}.", modules::kPathVariable));
}

int list_modules(bool as_json) {
    const modules::Catalog catalog = modules::load_catalog(own_modules());
    Page page(Terminal::of(1));
    if (!as_json) write_text(page, catalog);
    print(as_json ? json_object([&](JsonWriter& json) { write_fields(json, catalog); }) : page.text());
    return 0;
}

}  // namespace

void ModuleOptions::declare(Options& options) {
    options.repeated("--module", "NAME[:ARG]", choices_,
                     "Run this analysis module, by name or path; see `taskscope modules`");
}

std::vector<modules::Report> ModuleOptions::run(Trace& trace) const {
    std::vector<modules::Report> reports;
    reports.reserve(choices_.size());
    for (const std::string& choice : choices_)
        reports.push_back(modules::run_module(modules::load_choice(choice, own_modules()), trace));
    return reports;
}

Command modules_command() {
    return {"modules", "List the analysis modules", [](Options& options) {
                auto as_json = std::make_shared<bool>(false);
                options.flag("--json", *as_json, "Print JSON");
                return [as_json] { return list_modules(*as_json); };
            }};
}

}  // namespace taskscope::cli
