#include "cli/summarising.hpp"

#include "base/memory.hpp"
#include "cli/long_run.hpp"
#include "engine/query/piece_by_piece.hpp"
#include "engine/query/rank_by_rank.hpp"
#include "record/launch/job.hpp"
#include "record/launch/site_mpi.hpp"
#include "trace/import/native/reader.hpp"

namespace taskscope::cli {
namespace {

// The graph across ranks needs them all in memory. That is allowed up to these sizes: as a rule, and where the user has
// asked for one rank at a time.
constexpr std::size_t kMostHeldRanks = std::size_t{2} << 30;
constexpr std::size_t kMostHeldBesideARank = std::size_t{128} << 20;

std::unique_ptr<cluster::Team> team_of(const std::optional<launch::Job>& job) {
    if (!job || job->size.value_or(1) == 1) return std::make_unique<cluster::Team>();
    auto team = std::make_unique<cluster::Team>(launch::prepare_team_transport(job->mpi_family));
    if (team->size() != static_cast<std::size_t>(*job->size)) {
        throw InputError(
            "the launcher started {} processes, but taskscope's MPI ({}) sees {}; use the launcher of that MPI",
            *job->size, job->mpi_family, team->size());
    }
    return team;
}

// Nothing if the trace cannot be read a process at a time.
std::optional<native::Listing> list_ranks(const std::string& directory, const Selection& selection) {
    if (selection.phase || selection.region || selection.processes.size() == 1 ||
        native::count_trace_files(directory) < 2)
        return std::nullopt;
    native::Listing listing = native::list_trace(directory);
    // Without ranks, a limit on time refers to the main process alone.
    const bool one_process =
        selection.limits_time() && selection.processes.empty() && !listing.trace.processes.back().rank;
    return one_process ? std::nullopt : std::optional(std::move(listing));
}

}  // namespace

void with_summary(const std::optional<std::string>& path, const Selection& selection, const AnalysisOptions& options,
                  Method method, const std::function<void(const Summary&)>& use,
                  const std::function<void(Trace&)>& prepare) {
    const bool heeds_launcher = method == Method::WithLauncher || method == Method::Whole;
    const std::optional<launch::Job> job = heeds_launcher ? launch::launcher_job() : std::nullopt;
    const std::unique_ptr<cluster::Team> team = team_of(job);
    std::optional<native::Listing> listed =
        team->leads() && method != Method::Whole ? list_ranks(trace_path(path), selection) : std::nullopt;
    const std::size_t most =
        std::min(method == Method::RankByRank ? kMostHeldBesideARank : kMostHeldRanks, usable_memory_bytes());
    const bool fits = listed && listed->summary_bytes_of(selection.processes) <= most;
    if (!team->broadcast(listed && (job || method == Method::RankByRank || !fits) ? "rank by rank" : "").empty()) {
        Trace trace = listed ? std::move(listed->trace) : Trace();
        RankSource source{native::read_process};
        if (fits) source.read_whole = [&] { return open_trace_quietly(path, selection); };
        if (const auto summary = summarise_rank_by_rank(*team, trace, source, selection, options)) use(*summary);
        return;
    }
    if (!team->leads()) return;
    if (std::optional<LongRun> run = method != Method::Whole ? long_run_in(trace_path(path), selection) : std::nullopt)
        return use(summarise_piece_by_piece(run->trace, run->pieces, run->selection, options));
    Trace trace = open_trace_quietly(path, selection);
    if (prepare) prepare(trace);
    use(summarise(OpenTrace(std::move(trace), options, selection.description())));
}

}  // namespace taskscope::cli
