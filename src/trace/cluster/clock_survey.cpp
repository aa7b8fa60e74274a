#include "trace/cluster/clock_survey.hpp"

#include "trace/cluster/packing.hpp"
#include "trace/model/window.hpp"

namespace taskscope::cluster {

template <typename Archive>
void serialize(Archive& archive, ClockSurvey::Seen& seen) {
    archive(seen.rank, seen.domain, seen.life);
}

template <typename Archive>
void serialize(Archive& archive, Clocks::Domain& domain) {
    archive(domain.fit, domain.start_ns);
}

template <typename Archive>
void serialize(Archive& archive, ClockEvidence& evidence) {
    archive(evidence.orders);
}

namespace {

using DomainOfRank = std::map<std::int32_t, std::size_t>;

// Only the first domain of a collective is set against the others, or the pairs would grow with the square of the
// hosts.
void add_collective(std::span<const CollectivePart> parts, const DomainOfRank& domain_of, ClockEvidence& evidence) {
    const std::size_t first = domain_of.at(parts.front().rank);
    Ns last_entry_ns = parts.front().posted_ns;
    Ns first_exit_ns = kNever;
    const CollectivePart* root = nullptr;
    for (const CollectivePart& part : parts) {
        if (part.rank == part.root) root = &part;
        if (domain_of.at(part.rank) != first) continue;
        last_entry_ns = std::max(last_entry_ns, part.posted_ns);
        if (part.pattern == Pattern::AllToAll) first_exit_ns = std::min(first_exit_ns, part.wait.end_ns);
    }
    for (const CollectivePart& part : parts) {
        const std::size_t own = domain_of.at(part.rank);
        if (part.pattern == Pattern::AllToAll) {
            evidence.add(first, own, {last_entry_ns, part.wait.end_ns});
            evidence.add(own, first, {part.posted_ns, first_exit_ns});
        }
        if (root == nullptr) continue;
        if (part.pattern == Pattern::FromRoot)
            evidence.add(domain_of.at(root->rank), own, {root->posted_ns, part.wait.end_ns});
        if (root->pattern == Pattern::ToRoot)
            evidence.add(own, domain_of.at(root->rank), {part.posted_ns, root->wait.end_ns});
    }
}

bool goes_back_in_time(const ClockEvidence& evidence) {
    return std::ranges::any_of(evidence.orders, [](const auto& entry) {
        return std::ranges::any_of(entry.second, [](const auto& order) { return order.after_ns < order.before_ns; });
    });
}

Clocks survey_clocks(const Trace& trace, ClockPrior prior) {
    const Team alone;
    ClockSurvey survey(alone, kNeverSpill);
    for (const Process& process : trace.processes) survey.add(&process);
    return survey.finish(prior);
}

}  // namespace

const Clocks::Domain* Clocks::domain_of(const Process& process) const {
    const auto found = std::find_if(domains.begin(), domains.end(),
                                    [&](const Domain& d) { return d.fit.domain == process.clock_domain; });
    return found != domains.end() ? &*found : nullptr;
}

void Clocks::apply(Process& process) const {
    const Domain* domain = domain_of(process);
    if (domain == nullptr) return;
    const ClockFit& fit = domain->fit;
    process.origin_ns += fit.offset_ns + scaled(process.origin_ns - domain->start_ns, fit.drift);
    if (fit.drift != 0) stretch_time(process, 1 + fit.drift);
    process.communication.clock = fit;
    process.clock_domain = domains.front().fit.domain;
}

void ClockSurvey::add(const Process* process) {
    if (process != nullptr && is_rank(*process) && !process->communication.time_is_spliced) {
        seen_.push_back({process->rank.value_or(kNoRank),
                         process->clock_domain,
                         {process->origin_ns, process->origin_ns + process->duration_ns}});
        matcher_.add(*process);
    }
    shuffle_.deliver();
}

Clocks ClockSurvey::finish(ClockPrior prior) {
    const Team& team = shuffle_.team();
    std::vector<Seen> all;
    for (const std::vector<Seen>& part : collect(team, std::move(seen_)))
        all.insert(all.end(), part.begin(), part.end());
    share(team, all);
    std::sort(all.begin(), all.end(), [](const Seen& a, const Seen& b) { return a.rank < b.rank; });
    std::map<std::string, std::size_t> index_of;
    std::vector<Interval> lives;
    DomainOfRank domain_of;
    for (const auto& [rank, domain, life] : all) {
        const auto [entry, added] = index_of.try_emplace(domain, lives.size());
        if (added) lives.push_back(life);
        Interval& whole = lives[entry->second];
        whole = {std::min(whole.begin_ns, life.begin_ns), std::max(whole.end_ns, life.end_ns)};
        if (!domain_of.emplace(rank, entry->second).second) return {};
    }
    if (lives.size() < 2) return {};

    ClockEvidence evidence;
    matcher_.for_each_message([&](std::int32_t receiver, const MessagePart* send, const MessagePart* receive) {
        if (send != nullptr && receive != nullptr)
            evidence.add(domain_of[send->envelope.source], domain_of[receiver],
                         {send->posted_ns, receive->wait.end_ns});
    });
    matcher_.for_each_collective(
        [&](std::span<const CollectivePart> parts) { add_collective(parts, domain_of, evidence); });
    ClockEvidence merged;
    for (const ClockEvidence& part : collect(team, std::move(evidence))) merged.merge(part);
    Clocks clocks;
    if (team.leads() && (prior == ClockPrior::Unrelated || goes_back_in_time(merged))) {
        for (const ClockFit& fit : fit_clocks(lives, std::move(merged), prior))
            clocks.domains.push_back({fit, lives[clocks.domains.size()].begin_ns});
        for (const auto& [name, index] : index_of) clocks.domains[index].fit.domain = name;
    }
    share(team, clocks.domains);
    return clocks;
}

bool has_several_clocks(std::span<const Process> processes) {
    return std::any_of(processes.begin(), processes.end(),
                       [&](const Process& p) { return p.clock_domain != processes.front().clock_domain; });
}

void align_clocks(Trace& trace) {
    if (!has_several_clocks(trace.processes)) return;
    const Clocks clocks = survey_clocks(trace, ClockPrior::Unrelated);
    for (Process& process : trace.processes) clocks.apply(process);
}

Ns correct_skew(Trace& trace) {
    const std::string common = trace.processes.front().clock_domain;
    for (Process& process : trace.processes) process.clock_domain = "rank " + std::to_string(process.rank.value_or(-1));
    const Clocks clocks = survey_clocks(trace, ClockPrior::NearlyEqual);
    Ns most_ns = 0;
    for (Process& process : trace.processes) {
        const Interval before = process.life();
        clocks.apply(process);
        process.clock_domain = common;
        process.communication.clock.reset();
        most_ns = std::max(
            {most_ns, std::abs(process.origin_ns - before.begin_ns), std::abs(process.life().end_ns - before.end_ns)});
    }
    return most_ns;
}

}  // namespace taskscope::cluster
