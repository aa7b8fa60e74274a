#include "record/sampling/proc_poller.hpp"

#include <fmt/core.h>
#include <filesystem>
#include <set>
#include <sstream>

#include "base/file.hpp"
#include "base/number.hpp"
#include "inproc/wire/clock.hpp"

namespace taskscope::sampling {
namespace {

Ns system_now_ns() { return static_cast<Ns>(wire::monotonic_ns()); }

// Empty once the thread is gone.
std::string proc_text(const std::string& path) {
    char text[4096];
    return {text, FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read_at(0, text, sizeof text)};
}

}  // namespace

ProcPoller::ProcPoller(SampleStore& store) : store_(store), began_ns_(system_now_ns()), polled_ns_(began_ns_) {}

std::optional<ProcPoller::Account> ProcPoller::read_account(const std::string& directory) {
    Account account;
    if (!(std::istringstream(proc_text(directory + "/schedstat")) >> account.on_core_ns >> account.queued_ns))
        return std::nullopt;
    account.time_ns = system_now_ns();
    const std::string status = proc_text(directory + "/stat");
    const std::size_t name_begin = status.find('(') + 1;
    const std::size_t name_end = status.rfind(')');
    if (name_end == std::string::npos || name_end < name_begin) return std::nullopt;
    account.name = status.substr(name_begin, name_end - name_begin);
    std::istringstream fields(status.substr(name_end + 1));
    std::string skipped;
    for (int field = 3; field < 10; ++field) fields >> skipped;
    std::int64_t major_faults = 0;
    if (!(fields >> account.faults >> skipped >> major_faults >> skipped >> account.user_ticks >> account.system_ticks))
        return std::nullopt;
    account.faults += major_faults;
    return account;
}

// The kernel's totals lag, each in its own way, so each amount is what is missing from a total.
void ProcPoller::update(Task task, Account now) {
    const auto [known, added] = threads_.try_emplace(task.tid);
    Polled& thread = known->second;
    if (added) {
        const Ns born_ns = std::max(began_ns_, std::min(polled_ns_, now.time_ns - now.on_core_ns - now.queued_ns));
        thread = {task.pid, born_ns, {born_ns}};
    }
    const Account& last = thread.last;
    const auto add = [&](SampleKind kind, std::int64_t amount) {
        if (amount > 0) store_.add(task.pid, {task.tid, kind, {last.time_ns, now.time_ns}, amount});
        return std::max<std::int64_t>(amount, 0);
    };
    const Ns ran_ns = std::max<Ns>(0, now.on_core_ns - last.on_core_ns);
    const Ns system_ns = scaled(now.on_core_ns, ratio(now.system_ticks, now.user_ticks + now.system_ticks));
    const Ns user_ns = add(SampleKind::User, std::min(ran_ns, now.on_core_ns - system_ns - thread.user_ns));
    thread.user_ns += user_ns;
    add(SampleKind::System, ran_ns - user_ns);
    add(SampleKind::Faults, now.faults - last.faults);
    add(SampleKind::Preempted, now.queued_ns - last.queued_ns);
    thread.blocked_ns +=
        add(SampleKind::Blocked, now.time_ns - thread.born_ns - now.on_core_ns - now.queued_ns - thread.blocked_ns);
    thread.last = std::move(now);
}

void ProcPoller::poll_process(int pid, std::vector<int>& children) {
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), gone);
         !gone && entry != std::filesystem::directory_iterator(); entry.increment(gone)) {
        const std::optional<int> tid = parse_number<int>(entry->path().filename().string());
        std::optional<Account> account = read_account(entry->path());
        if (!tid || !account) continue;
        update({pid, *tid}, std::move(*account));
        std::istringstream listed(proc_text(entry->path() / "children"));
        for (int child = 0; listed >> child;) children.push_back(child);
    }
}

void ProcPoller::end_life(int tid, const Polled& thread) {
    store_.add(thread.pid, Life{tid, {thread.born_ns, thread.last.time_ns}, thread.last.name});
}

void ProcPoller::poll() {
    const Ns begin_ns = system_now_ns();
    std::set<int> visited;
    for (std::vector<int> pending = roots_; !pending.empty();) {
        const int pid = pending.back();
        pending.pop_back();
        if (visited.insert(pid).second) poll_process(pid, pending);
    }
    std::erase_if(threads_, [&](const auto& thread) {
        const bool gone = thread.second.last.time_ns < begin_ns;
        if (gone) end_life(thread.first, thread.second);
        return gone;
    });
    std::erase_if(roots_, [&](int pid) { return !threads_.contains(pid); });
    polled_ns_ = begin_ns;
}

void ProcPoller::poll_if_due() {
    constexpr Ns kShortestPeriodNs = 10'000'000;
    constexpr Ns kPollsPerAge = 30;
    constexpr Ns kPeriodPerCost = 200;
    if (system_now_ns() < due_ns_) return;
    const std::uint64_t cpu_before_ns = wire::thread_cpu_ns();
    poll();
    const auto cost_ns = static_cast<Ns>(wire::thread_cpu_ns() - cpu_before_ns);
    due_ns_ =
        polled_ns_ + std::max({kShortestPeriodNs, (polled_ns_ - began_ns_) / kPollsPerAge, cost_ns * kPeriodPerCost});
}

void ProcPoller::settle(std::optional<int> pid) {
    for (const auto& [tid, thread] : threads_) {
        if (thread.pid == pid.value_or(thread.pid)) end_life(tid, thread);
    }
}

}  // namespace taskscope::sampling
