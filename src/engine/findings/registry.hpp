// Every rule. A new one is a file of its own, and its entry here.
#pragma once

#include <array>

#include "engine/findings/rule.hpp"

namespace taskscope {

using ProcessRule = std::optional<Flaw>(const Observations& seen);
// These walk the whole graph several times, and see what the others have found in their process.
using PathRule = std::optional<Flaw>(const Observations& seen, std::span<const Flaw> others);
using JobRule = std::optional<Flaw>(const JobObservations& seen);

ProcessRule find_oversubscription, find_slow_submission, find_tiny_tasks, find_serial_section, find_needless_waits,
    find_unbalanced_loop, find_tiny_regions, find_fine_schedule, find_team_of_one, find_outliers, find_slow_worker,
    find_exposed_transfers, find_pinned_tasks, find_slow_callbacks;
ProcessRule find_lock_contention;
ProcessRule find_launch_bound, find_needless_sync, find_pageable_copies, find_slow_gpu_calls;
ProcessRule find_page_faults, find_blocked_in_tasks;
PathRule find_late_critical_tasks, find_dominant_critical_path;
JobRule find_hang, find_rank_imbalance, find_late_sender, find_late_receiver, find_collective_waits;

struct Rule {
    std::string_view id;
    ProcessRule* in_process = nullptr;
    PathRule* on_path = nullptr;
    JobRule* in_job = nullptr;
    bool needs_runtime = true;  // it is not tried on a rank that has only its main thread, nor on plain threads or GPUs
    // The symptoms of this flaw. They are left out if it distorts, or accounts for half their time.
    std::array<std::string_view, 4> explains;
};

inline constexpr std::array kRules{
    Rule{.id = "hang",
         .in_job = find_hang,
         .explains = {"rank-imbalance", "late-sender", "late-receiver", "collective-waits"}},
    Rule{.id = "oversubscription",
         .in_process = find_oversubscription,
         .needs_runtime = false,
         .explains = {"outliers", "slow-worker"}},
    Rule{.id = "lock-contention",
         .in_process = find_lock_contention,
         .needs_runtime = false,
         .explains = {"unbalanced-loop", "outliers", "tiny-tasks"}},
    Rule{.id = "page-faults",
         .in_process = find_page_faults,
         .needs_runtime = false,
         .explains = {"outliers", "slow-worker"}},
    Rule{.id = "blocked-in-tasks", .in_process = find_blocked_in_tasks, .explains = {"outliers", "slow-worker"}},
    Rule{.id = "slow-submission", .in_process = find_slow_submission},
    Rule{.id = "tiny-tasks", .in_process = find_tiny_tasks},
    Rule{.id = "serial-section", .in_process = find_serial_section},
    Rule{.id = "needless-waits", .in_process = find_needless_waits},
    Rule{.id = "unbalanced-loop", .in_process = find_unbalanced_loop},
    Rule{.id = "tiny-regions", .in_process = find_tiny_regions},
    Rule{.id = "fine-schedule", .in_process = find_fine_schedule},
    Rule{.id = "team-of-one", .in_process = find_team_of_one},
    Rule{.id = "outliers", .in_process = find_outliers},
    Rule{.id = "slow-worker", .in_process = find_slow_worker},
    Rule{.id = "exposed-transfers", .in_process = find_exposed_transfers, .needs_runtime = false},
    Rule{.id = "launch-bound",
         .in_process = find_launch_bound,
         .needs_runtime = false,
         .explains = {"slow-submission", "tiny-tasks"}},
    Rule{.id = "needless-sync", .in_process = find_needless_sync, .needs_runtime = false},
    Rule{.id = "pageable-copies", .in_process = find_pageable_copies, .needs_runtime = false},
    Rule{.id = "slow-gpu-calls", .in_process = find_slow_gpu_calls, .needs_runtime = false},
    Rule{.id = "pinned-tasks", .in_process = find_pinned_tasks, .explains = {"tiny-tasks", "late-critical-tasks"}},
    Rule{.id = "slow-callbacks", .in_process = find_slow_callbacks},
    Rule{.id = "rank-imbalance",
         .in_job = find_rank_imbalance,
         .explains = {"late-sender", "late-receiver", "collective-waits"}},
    Rule{.id = "late-sender", .in_job = find_late_sender},
    Rule{.id = "late-receiver", .in_job = find_late_receiver},
    Rule{.id = "collective-waits", .in_job = find_collective_waits},
    Rule{.id = "late-critical-tasks", .on_path = find_late_critical_tasks},
    Rule{.id = "critical-path", .on_path = find_dominant_critical_path},
};

}  // namespace taskscope
