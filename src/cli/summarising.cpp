#include "cli/summarising.hpp"

#include "engine/query/rank_by_rank.hpp"
#include "record/launch/installation.hpp"
#include "record/launch/job.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {
namespace {

// In memory, a trace takes about four times the bytes of its records.
constexpr std::size_t kMaxRecordBytesInMemory = std::size_t{256} << 20;

std::unique_ptr<cluster::Team> team_of(const std::optional<launch::Job>& job) {
    if (!job || job->size.value_or(1) == 1) return std::make_unique<cluster::Team>();
    auto team = std::make_unique<cluster::Team>(launch::library_directory() /
                                                fmt::format("libtaskscope-team-{}.so", job->mpi_family));
    if (team->size() != static_cast<std::size_t>(*job->size)) {
        throw InputError(
            "the launcher started {} processes, but taskscope's MPI ({}) sees {}; use the launcher of that MPI",
            *job->size, job->mpi_family, team->size());
    }
    return team;
}

// Nothing if the trace is to be read whole.
std::optional<Trace> list_if_wanted(const std::optional<std::string>& path, const Selection& selection,
                                    bool whatever_its_size) {
    const std::string directory = trace_path(path);
    if (selection.phase || selection.region || selection.processes.size() == 1 ||
        native::count_trace_files(directory) < 2)
        return std::nullopt;
    native::Listing listing = native::list_trace(directory);
    const auto& processes = listing.trace.processes;
    // Without ranks, a limit on time refers to the main process alone.
    const bool one_process = selection.limits_time() && selection.processes.empty() && !processes.back().rank;
    const bool large = listing.record_bytes_of(selection.processes) > kMaxRecordBytesInMemory;
    return !one_process && (whatever_its_size || large) ? std::optional(std::move(listing.trace)) : std::nullopt;
}

}  // namespace

void with_summary(const std::optional<std::string>& path, const Selection& selection, const SummaryOptions& options,
                  Method method, const std::function<void(const Summary&)>& use,
                  const std::function<void(Trace&)>& prepare) {
    const bool heeds_launcher = method == Method::WithLauncher || method == Method::Whole;
    const std::optional<launch::Job> job = heeds_launcher ? launch::launcher_job() : std::nullopt;
    const std::unique_ptr<cluster::Team> team = team_of(job);
    std::optional<Trace> listed = team->leads() && method != Method::Whole
                                      ? list_if_wanted(path, selection, job || method == Method::RankByRank)
                                      : std::nullopt;
    if (!team->broadcast(listed ? "rank by rank" : "").empty()) {
        Trace trace = listed ? std::move(*listed) : Trace();
        if (const auto summary = summarise_rank_by_rank(*team, trace, native::read_process, selection, options))
            use(*summary);
    } else if (team->leads()) {
        // Never released: the command ends next, and taking the tables apart would cost up to a twentieth of its time.
        static const Summary* volatile summary = nullptr;
        static Trace* volatile trace = nullptr;
        trace = new Trace(open_trace_quietly(path, selection));
        if (prepare) prepare(*trace);
        summary = new Summary(summarise(*trace, options, selection.description()));
        use(*summary);
    }
}

}  // namespace taskscope::cli
