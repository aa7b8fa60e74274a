#include "present/json/job_json.hpp"

#include "engine/query/job_warnings.hpp"

namespace taskscope {
namespace {

constexpr std::array kWaits{std::pair("late_sender_ns", &RankWaits::late_senders),
                            std::pair("late_receiver_ns", &RankWaits::late_receivers),
                            std::pair("collective_wait_ns", &RankWaits::collectives)};

void write_rank(JsonWriter& json, const Summary& summary, const JobSummary& job, const RankSummary& rank) {
    json.field("rank", rank.rank);
    json.field("process", rank.process);
    json.field("workers", rank.workers);
    json.key("time").object([&] {
        for (const Cause cause : kCauses) json.field(fmt::format("{}_ns", name_of(cause)), rank.time[cause]);
    });
    json.field("sends", rank.sends);
    json.field("bytes_sent", rank.bytes_sent);
    json.field("receives", rank.receives);
    for (const auto& [name, kind] : kWaits)
        json.field_if(job.untimed_because.empty(), name, (rank.waits.*kind).total_ns);
    json.field("critical_path_ns", summary.time_on_path_ns(rank));
    json.field("caused_wait_ns", summary.caused_wait_ns(rank));
    write_blocked(json, summary.trace.processes[rank.process].communication.blocked);
}

void write_job(JsonWriter& json, const Summary& summary, const JobSummary& job) {
    const bool matched = job.unmatched_because.empty();
    json.field("size", job.size);
    json.field("bytes", job.total.bytes);
    json.field_if(matched, "collectives", job.collectives);
    json.field_if(matched, "unmatched_sends", job.unmatched_sends);
    json.field_if(matched, "unmatched_receives", job.unmatched_receives);
    for (const auto& [name, kind] : kWaits) json.field_if(job.untimed_because.empty(), name, job.total_ns(kind));
    json.field_if(job.untimed_because.empty(), "moved_receives", job.backward_messages);
    json.text_or_null("unavailable", job.untimed_because);
    json.objects("ranks", job.ranks, [&](const RankSummary& rank) { write_rank(json, summary, job, rank); });
    json.objects("delays", summary.delays ? std::span(summary.delays->places) : std::span<const RankDelay>(),
                 [&](const RankDelay& delay) {
                     json.field("rank", delay.rank);
                     json.field("place", delay.place);
                     json.field("caused_wait_ns", delay.caused_ns);
                 });
    json.field("ranks_per_row", job.ranks_per_row);
    json.objects("traffic", job.traffic, [&](const auto& cell) {
        json.field("from", cell.first.first);
        json.field("to", cell.first.second);
        json.field("messages", cell.second.messages);
        json.field("bytes", cell.second.bytes);
    });
    json.objects("clocks", fitted_clocks(summary.trace), [&](const auto& entry) {
        const auto& [process, fit] = entry;
        json.field("host", process->host);
        json.field("rank", process->rank);
        json.field_if(fit.uncertainty_ns.has_value(), "offset_ns", fit.offset_ns);
        json.field_if(fit.uncertainty_ns.has_value(), "drift_ppm", fit.drift * 1e6);
        json.field("uncertainty_ns", fit.uncertainty_ns);
    });
}

}  // namespace

void write_blocked(JsonWriter& json, const std::optional<BlockedCall>& call) {
    if (!call) return json.field("blocked", nullptr);
    json.key("blocked").object([&, &own = *call] {
        json.field("call", own.name);
        json.field_if(own.peer >= 0, "peer", own.peer);
        json.field_if(own.tag >= 0, "tag", own.tag);
        json.text_or_null("site", own.site);
        json.field("since_ns", own.since_ns);
    });
}

void write_communication(JsonWriter& json, const Summary& summary) {
    if (!summary.job) return json.field("communication", nullptr);
    json.key("communication").object([&] { write_job(json, summary, *summary.job); });
}

}  // namespace taskscope
