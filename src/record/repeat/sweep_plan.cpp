#include "record/repeat/sweep_plan.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/masking.hpp"
#include "base/text.hpp"
#include "inproc/wire/frame.hpp"
#include "record/launch/installation.hpp"
#include "record/launch/process_facts.hpp"

namespace taskscope::repeat {
namespace {

constexpr std::size_t kMaxRuns = 10'000;
constexpr std::size_t kMaxNameBytes = 160;
constexpr std::string_view kRecordHere = "{record}";

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::uint32_t checksum_of(const std::string& text) { return wire::crc32c(text.data(), text.size()); }

// In one pass, so that a value is never taken for a placeholder.
std::string filled_in(const std::string& word, const std::vector<std::pair<std::string, std::string>>& values) {
    std::string result;
    for (std::size_t at = 0; at < word.size();) {
        const auto found = std::ranges::find_if(values, [&](const auto& value) {
            return std::string_view(word).substr(at).starts_with("{" + value.first + "}");
        });
        result += found != values.end() ? found->second : word.substr(at, 1);
        at += found != values.end() ? found->first.size() + 2 : 1;
    }
    return result;
}

}  // namespace

Varied parse_varied(const std::string& text) {
    const std::size_t equals = text.find('=');
    Varied varied{text.substr(0, equals)};
    if (equals == std::string::npos || equals + 1 == text.size() || varied.name.empty() ||
        !std::ranges::all_of(varied.name, is_word_character))
        throw UsageError("--vary takes NAME=A,B..., as in NB=128,256; '{}' is not that", masked_setting(text));
    if (varied.name == "workers" || varied.name == "record")
        throw UsageError("--vary cannot take the name '{}'; for workers, there is --workers", varied.name);
    varied.values.emplace_back();
    for (std::size_t at = equals + 1; at < text.size(); ++at) {
        if (text[at] == ',') {
            varied.values.emplace_back();
            continue;
        }
        if (text.compare(at, 2, "\\,") == 0) ++at;
        varied.values.back() += text[at];
    }
    if (std::set(varied.values.begin(), varied.values.end()).size() < varied.values.size())
        throw UsageError("--vary {} has one value twice", varied.name);
    return varied;
}

std::string Configuration::describe() const {
    std::vector<std::string> words;
    words.reserve(settings.size() + 1);
    for (const auto& [name, value] : settings) words.push_back(masked_setting(fmt::format("{}={}", name, value)));
    if (workers) words.push_back(fmt::format("workers={}", *workers));
    return fmt::to_string(fmt::join(words, " "));
}

std::string Configuration::trace_name(std::size_t run) const {
    std::string exact;
    for (const auto& [name, value] : settings) exact += fmt::format("{}={},", name, value);
    std::string name = settings.empty() ? "" : Configuration{settings}.describe() + ",";
    std::ranges::replace(name, ' ', ',');
    std::ranges::replace_if(
        name, [](char c) { return !is_word_character(c) && std::string_view("=,.-+").find(c) == std::string::npos; },
        '_');
    if (name != exact || name.size() > kMaxNameBytes)
        name = fmt::format("{}{:08x},", name.substr(0, kMaxNameBytes), checksum_of(exact));
    return fmt::format("{}{}run={}.taskscope", name, workers ? fmt::format("workers={},", *workers) : "", run);
}

std::vector<Configuration> SweepPlan::configurations() const {
    std::vector<Configuration> all(1);
    const auto multiply = [&](const auto& values, auto set) {
        if (all.size() * values.size() * repeats > kMaxRuns)
            throw UsageError("a sweep takes at most {} runs", format_count(kMaxRuns));
        std::vector<Configuration> more;
        for (const Configuration& configuration : all) {
            for (const auto& value : values) set(more.emplace_back(configuration), value);
        }
        all = std::move(more);
    };
    std::set<std::string> names;
    for (const Varied& own : varied) {
        if (!names.insert(own.name).second) throw UsageError("--vary names {} twice", own.name);
        multiply(own.values, [&](Configuration& c, const std::string& v) { c.settings.emplace_back(own.name, v); });
    }
    if (!workers.empty()) multiply(workers, [](Configuration& c, std::size_t count) { c.workers = count; });
    return all;
}

bool SweepPlan::has_placeholder(const std::string& name) const {
    return std::ranges::any_of(command,
                               [&](const std::string& word) { return word.find("{" + name + "}") != word.npos; });
}

std::vector<std::string> SweepPlan::command_for(const Configuration& configuration,
                                                const std::vector<std::string>& recorder) const {
    auto values = configuration.settings;
    if (configuration.workers) values.emplace_back("workers", std::to_string(*configuration.workers));
    std::vector<std::string> words;
    if (std::ranges::find(command, kRecordHere) == command.end()) words = recorder;
    for (const std::string& word : command) {
        if (word == kRecordHere) {
            words.insert(words.end(), recorder.begin(), recorder.end());
        } else {
            words.push_back(filled_in(word, values));
        }
    }
    return words;
}

std::string SweepPlan::identity() const {
    namespace fs = std::filesystem;
    std::string text = shell_words(masked_arguments(command)) + "\n";
    std::vector<std::string> settings = launch::recorded_settings(launch::own_environment());
    std::ranges::sort(settings);
    text += shell_words(settings) + "\n";
    // Not an input or a log, which the program may write itself.
    for (const std::string& word : command) {
        std::error_code error;
        const fs::file_status file = fs::status(word, error);
        if (!fs::is_regular_file(file) || (file.permissions() & fs::perms::owner_exec) == fs::perms::none) continue;
        text += fmt::format("{} bytes, changed at {}\n", fs::file_size(word, error),
                            fs::last_write_time(word, error).time_since_epoch().count());
    }
    return text;
}

}  // namespace taskscope::repeat
