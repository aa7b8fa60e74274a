#include "trace/import/dispatch/recognition.hpp"

#include <filesystem>

#include "inproc/wire/frame.hpp"
#include "trace/import/chrome/reader.hpp"
#include "trace/import/common/dot_reader.hpp"
#include "trace/import/common/words.hpp"
#include "trace/import/nsight/reader.hpp"
#include "trace/import/otf2/reader.hpp"
#include "trace/import/paje/reader.hpp"
#include "trace/import/parsec/reader.hpp"
#include "trace/import/perfetto/reader.hpp"
#include "trace/import/starpu/reader.hpp"
#include "trace/import/taskflow/reader.hpp"

namespace taskscope::import {

std::string_view name_of(Format format) {
    constexpr std::string_view kNames[] = {
        "",    "",     "Paje",        "tasks.rec",        "DOT",      "PaRSEC profile",
        "DOT", "OTF2", "Chrome JSON", "Taskflow profile", "Perfetto", "Nsight Systems SQLite"};
    return kNames[static_cast<std::size_t>(format)];
}

Format recognise(std::string_view head, bool strictly) {
    if (head.starts_with(std::string_view(reinterpret_cast<const char*>(&wire::kFileMagic), sizeof wire::kFileMagic)))
        return Format::Native;
    if (otf2::recognises(head)) return Format::Otf2;
    if (parsec::recognises_profile(head)) return Format::ParsecProfile;
    if (nsight::is_database(head)) return !strictly || nsight::recognises(head) ? Format::Nsight : Format::Unknown;
    if (perfetto::recognises(head)) return Format::Perfetto;
    if (paje::recognises(head)) return Format::Paje;
    if (parsec::recognises_graph(head)) return Format::ParsecGraph;
    if (is_dot(head))
        return !strictly || contains(head, "\"task_") || contains(head, "\"tag_") ? Format::StarpuGraph
                                                                                  : Format::Unknown;
    if (taskflow::recognises(head)) return Format::Taskflow;
    if (chrome::recognises(head, strictly)) return Format::Chrome;
    return starpu::recognises_tasks(head) ? Format::StarpuTasks : Format::Unknown;
}

Survey survey(const std::string& directory) {
    namespace fs = std::filesystem;
    Survey found;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        const fs::path& path = entry->path();
        // Archives made on macOS add a "._" twin of each file.
        std::error_code not_a_file;
        if (!entry->is_regular_file(not_a_file) || path.filename().string().starts_with("._")) continue;
        if (path.extension() == wire::kTraceFileExtension) return {{{Format::Native, {path}}}};
        try {
            found.traces[recognise(InputFile(path).head(), true)].push_back(path);
        } catch (const InputError& failure) {
            found.failures.emplace_back(failure.what());
        }
    }
    if (error) throw InputError("cannot read {}: {}", directory, error.message());
    found.traces.erase(Format::Unknown);
    for (auto& [format, paths] : found.traces) std::sort(paths.begin(), paths.end());
    return found;
}

}  // namespace taskscope::import
