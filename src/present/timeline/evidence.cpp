#include "present/timeline/evidence.hpp"

#include "engine/findings/registry.hpp"

namespace taskscope {
namespace {

constexpr std::array kEvidenceStyles{
    EvidenceStyle{.id = "hang", .marks = "calls that never returned"},
    EvidenceStyle{.id = "oversubscription", .marks = "workers short of a core"},
    EvidenceStyle{.id = "lock-contention", .marks = "the longest waits for the lock"},
    EvidenceStyle{.id = "page-faults", .marks = "the work with most page faults"},
    EvidenceStyle{.id = "blocked-in-tasks", .marks = "the longest spells blocked"},
    EvidenceStyle{.id = "slow-submission", .marks = "the submitter at work while workers idle"},
    EvidenceStyle{.id = "tiny-tasks", .marks = "some of the tiny tasks, in a row", .in_a_row = true},
    EvidenceStyle{.id = "serial-section", .marks = "the serial stretches"},
    EvidenceStyle{.id = "needless-waits", .marks = "the waits that cost most"},
    EvidenceStyle{.id = "unbalanced-loop", .marks = "the longest shares of the loop"},
    EvidenceStyle{.id = "tiny-regions", .marks = "some of the short loops, in a row", .in_a_row = true},
    EvidenceStyle{.id = "fine-schedule", .marks = "the longest shares of the loop"},
    EvidenceStyle{.id = "team-of-one", .marks = "the loop on one thread"},
    EvidenceStyle{.id = "outliers", .marks = "the outliers"},
    EvidenceStyle{.id = "slow-worker", .marks = "the slow worker's longest tasks"},
    EvidenceStyle{.id = "exposed-transfers", .marks = "the longest waits for data"},
    EvidenceStyle{.id = "launch-bound", .marks = "the GPU waiting for launches"},
    EvidenceStyle{.id = "needless-sync", .marks = "the synchronisations that cost most"},
    EvidenceStyle{.id = "pageable-copies", .marks = "the longest pageable copies"},
    EvidenceStyle{.id = "slow-gpu-calls", .marks = "the slowest calls"},
    EvidenceStyle{.id = "pinned-tasks", .marks = "the pinned tasks that waited longest"},
    EvidenceStyle{.id = "slow-callbacks", .marks = "the longest callbacks"},
    EvidenceStyle{.id = "rank-imbalance", .marks = "the spare time of the least loaded rank"},
    EvidenceStyle{.id = "late-sender", .marks = "the longest waits for a sender"},
    EvidenceStyle{.id = "late-receiver", .marks = "the longest waits for a receiver"},
    EvidenceStyle{.id = "collective-waits", .marks = "the longest waits in collectives"},
    EvidenceStyle{.id = "late-critical-tasks", .marks = "critical tasks that started late", .with_path = true},
    EvidenceStyle{.id = "critical-path", .marks = "the longest tasks of the critical path", .with_path = true},
};

static_assert(std::equal(kRules.begin(), kRules.end(), kEvidenceStyles.begin(), kEvidenceStyles.end(),
                         [](const Rule& rule, const EvidenceStyle& style) { return rule.id == style.id; }),
              "each rule needs a row above, in the registry's order");

}  // namespace

const EvidenceStyle& evidence_style_of(std::string_view id) {
    return kEvidenceStyles.at(
        static_cast<std::size_t>(std::ranges::find(kEvidenceStyles, id, &EvidenceStyle::id) - kEvidenceStyles.begin()));
}

}  // namespace taskscope
