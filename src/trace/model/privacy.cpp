#include "trace/model/privacy.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "base/masking.hpp"

namespace taskscope {
namespace {

// "cannot read /home/ann/lib.so" -> "cannot read lib.so"
std::string without_directories(std::string_view text) {
    std::string kept;
    std::size_t word = 0;
    for (const char c : text) {
        c == '/' ? kept.resize(word) : kept.push_back(c);
        if (c == ' ' || c == '(') word = kept.size();
    }
    return kept;
}

std::string program_of(std::string_view command) {
    const bool quoted = command.starts_with('\'');
    const std::string_view path =
        command.substr(quoted ? 1 : 0, command.find(quoted ? '\'' : ' ', 1) - (quoted ? 1 : 0));
    return std::string(path.substr(path.rfind('/') + 1));
}

}  // namespace

void mask_credentials(Process& process) {
    process.command = masked_command(process.command);
    for (std::string& setting : process.environment) setting = masked_setting(setting);
    for (auto& [key, value] : process.properties)
        value = key == "command" ? process.command
                                 : masked_setting(fmt::format("{}={}", key, value)).substr(key.size() + 1);
}

std::string identifying_facts(const Trace& trace) {
    const auto any_has = [&](auto fact) {
        return std::any_of(trace.processes.begin(), trace.processes.end(),
                           [&](const Process& process) { return !(process.*fact).empty(); });
    };
    std::vector<std::string_view> facts;
    if (any_has(&Process::host)) facts.emplace_back("host names");
    if (any_has(&Process::command)) facts.emplace_back("the command line");
    if (any_has(&Process::environment)) facts.emplace_back("the runtimes' settings");
    return facts.empty() ? "" : fmt::format("{} and paths", fmt::join(facts, ", "));
}

void anonymise(Trace& trace) {
    std::map<std::string, std::string> hosts;
    for (const Process& process : trace.processes) {
        if (!process.host.empty()) hosts.try_emplace(process.host, fmt::format("host{}", hosts.size() + 1));
    }
    const auto scrub = [&](std::string& text, const Process& about) {
        if (!about.file.empty()) boost::replace_all(text, about.file, "a file of the trace");
        boost::replace_all(text, trace.path, "the trace");
        text = without_directories(text);
        if (!about.host.empty()) boost::replace_all(text, about.host, hosts[about.host]);
    };
    for (std::string& message : trace.unreadable_files) message = "a file of the trace is missing or unreadable";
    for (std::string& warning : trace.source.warnings) scrub(warning, trace.processes.front());
    for (Process& process : trace.processes) {
        Health& health = process.health;
        for (std::string* text : {&health.gap, &health.unfinished}) scrub(*text, process);
        for (std::string& warning : health.warnings) scrub(warning, process);
        for (Label& label : process.labels) {
            for (RareText* place : {&label.source, &label.site}) *place = without_directories(std::string(*place));
        }
        process.file = fmt::format("process {}", &process - trace.processes.data());
        if (!process.host.empty()) process.host = hosts[process.host];
        process.command = program_of(process.command);
        process.environment.clear();
        std::erase_if(process.properties, [](const auto& property) { return property.first != "ranks"; });
    }
    trace.path = "the trace";
}

}  // namespace taskscope
