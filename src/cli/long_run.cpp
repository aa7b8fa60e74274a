#include "cli/long_run.hpp"

#include "base/memory.hpp"
#include "inproc/wire/frame.hpp"
#include "trace/import/native/cutting.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {

std::optional<LongRun> long_run_in(const std::string& path, const Selection& selection) {
    // A window is worth finding sooner than the whole is worth cutting.
    constexpr std::size_t kMostHeldWhole = std::size_t{1} << 30;
    constexpr std::size_t kMostReadForAWindow = std::size_t{128} << 20;
    constexpr std::size_t kPiecesOfMemory = 64;
    if (native::count_trace_files(path) == 0 && !path.ends_with(wire::kTraceFileExtension)) return std::nullopt;
    native::Listing listing = native::list_trace(path);
    const std::size_t count = listing.trace.processes.size();
    if ((selection.processes.empty() ? count : selection.processes.size()) != 1 ||
        (!selection.processes.empty() && selection.processes.front() >= count))
        return std::nullopt;
    const std::size_t most =
        std::min(selection.limits_time() ? kMostReadForAWindow : kMostHeldWhole, usable_memory_bytes() / 2);
    if (listing.summary_bytes_of(selection.processes) <= most) return std::nullopt;
    LongRun run{std::move(listing.trace), {}, selection};
    apply_selection(run.trace, {.processes = std::exchange(run.selection.processes, {})});
    run.pieces = native::cut_into_pieces(run.trace.processes.front().file, most / kPiecesOfMemory,
                                         selection.to_ns.value_or(kNever));
    return run.pieces.size() > 1 ? std::optional(std::move(run)) : std::nullopt;
}

}  // namespace taskscope::cli
