#include "engine/analysis/lock_profile.hpp"

namespace taskscope {

void LockTotals::merge(const LockTotals& more) {
    if (source.empty()) source = more.source;
    waits += more.waits;
    wait_ns += more.wait_ns;
    if (more.held_ns) held_ns = held_ns.value_or(0) + *more.held_ns;
    for (const auto& [name, time_ns] : more.by_waiter_ns) by_waiter_ns[name] += time_ns;
    for (const auto& [name, time_ns] : more.by_holder_ns) by_holder_ns[name] += time_ns;
}

LockProfile lock_profile_of(const Process& process) {
    const StrandTable& strands = process.strands;
    LockProfile profile;
    Column<LabelId, LockTotals*> by_label(process.locks.count > 0 ? process.labels.size() : 0, nullptr);
    const auto totals_of = [&](LabelId name) -> LockTotals& {
        const Label& label = process.labels[name];
        if (by_label[name] == nullptr) by_label[name] = &(profile[label.name] = {label.site});
        return *by_label[name];
    };
    const auto owner_of = [&](StrandId strand) -> const std::string& {
        static const std::string outside = "the program's own code";
        const TaskId task = strands.task[strand];
        return process.tasks.kind[task] == TaskKind::Thread ? outside : process.kernel_of(task).name;
    };
    for (const LockWait& wait : process.locks.waits) {
        const Ns wait_ns = interval_of(process, wait).duration_ns();
        if (wait_ns <= 0) continue;
        LockTotals& totals = totals_of(wait.name);
        ++totals.waits;
        totals.wait_ns += wait_ns;
        totals.by_waiter_ns[owner_of(wait.after)] += wait_ns;
        if (wait.holder) totals.by_holder_ns[owner_of(wait.holder)] += wait_ns;
    }
    for (const LockHold& hold : process.locks.holds) {
        if (strands.has(hold.strand, strand_flag::kOutsideWindow)) continue;
        std::optional<Ns>& held_ns = totals_of(hold.name).held_ns;
        held_ns = held_ns.value_or(0) + scaled(strands.weight_ns(hold.strand), hold.share);
    }
    return profile;
}

std::vector<const LockProfile::value_type*> ranked(const LockProfile& locks) {
    std::vector<const LockProfile::value_type*> list;
    for (const auto& entry : locks) list.push_back(&entry);
    std::stable_sort(list.begin(), list.end(), [](const auto* a, const auto* b) {
        return std::tie(a->second.wait_ns, a->second.held_ns) > std::tie(b->second.wait_ns, b->second.held_ns);
    });
    return list;
}

std::string chief_of(const std::map<std::string, Ns>& shares_ns) {
    const auto chief = std::max_element(shares_ns.begin(), shares_ns.end(),
                                        [](const auto& a, const auto& b) { return a.second < b.second; });
    return chief != shares_ns.end() ? chief->first : "";
}

}  // namespace taskscope
