// Score-P numbers its teams. Other producers only have each thread enter the parallel region, so times must tell.
#include "trace/import/otf2/thread_events.hpp"

namespace taskscope::import::otf2 {
namespace {

class TeamFinder {
    using Kind = ThreadEvent::Kind;

public:
    TeamFinder(ProcessDraft& process, bool has_forks) : process_(process), has_forks_(has_forks) {}

    void read_lane(std::span<ThreadEvent> events) {
        open_.clear();
        begun_.clear();
        last_joined_ = {};
        ThreadEvent* fork = nullptr;
        const ThreadEvent* numbered = nullptr;
        for (ThreadEvent& event : events) {
            if (event.kind == Kind::TeamBegin) {
                numbered = &event;
                // Where the region was filtered out, the team's own events stand for it.
                const ThreadEvent* next = std::find_if(&event + 1, events.data() + events.size(),
                                                       [](const auto& e) { return e.kind != Kind::Count; });
                if (next != events.data() + events.size() && next->enters(Role::Member)) continue;
                event.role = Role::Member;
                event.kind = Kind::Enter;
            } else if (event.kind == Kind::TeamEnd && !open_.empty() && open_.back().ends_with_team) {
                event.role = Role::Member;
                event.kind = Kind::Leave;
            }
            if (event.enters(Role::Fork)) fork = &event;
            if (event.enters(Role::Member)) {
                open_.push_back({&event, std::exchange(fork, nullptr), numbered == &event});
                if (numbered != nullptr) join_numbered(open_.back(), std::exchange(numbered, nullptr)->group);
            } else if (event.kind == Kind::Leave && event.role == Role::Member) {
                close(event.time_ns);
            }
        }
        while (!open_.empty()) close(events.back().time_ns);
    }

    bool found_any() const { return found_any_; }

private:
    struct Membership {
        ThreadEvent* member;
        ThreadEvent* fork;
        bool ends_with_team;
    };

    struct Execution {
        Ns end_ns;
        TaskId team;
    };

    TaskId add_team(NameId name) {
        const TaskId team = process_.add_task({});
        process_.task(team) = {.kernel = name, .kind = TaskKind::Team};
        found_any_ = true;
        return team;
    }

    void lead(const Membership& own) {
        (own.fork != nullptr ? own.fork : own.member)->team = own.member->team;
        own.member->leads = own.fork == nullptr;
    }

    void join_numbered(const Membership& own, std::uint32_t group) {
        const auto [entry, is_first] = numbered_.try_emplace({group, begun_[group]++});
        if (is_first) entry->second = add_team(own.member->name);
        own.member->team = entry->second;
        if (own.fork != nullptr || (is_first && !has_forks_)) lead(own);
    }

    // The execution that was under way when the thread came, or else that began while it was there.
    TaskId execution_around(NameId name, const Interval& stay) const {
        const auto later = executions_.upper_bound({name, stay.begin_ns});
        if (later != executions_.begin()) {
            const auto& [key, own] = *std::prev(later);
            if (key.first == name && stay.begin_ns < own.end_ns && own.team != last_joined_) return own.team;
        }
        const bool meets =
            later != executions_.end() && later->first.first == name && later->first.second < stay.end_ns;
        return meets ? later->second.team : TaskId();
    }

    void close(Ns time_ns) {
        if (open_.empty()) return;
        const Membership own = open_.back();
        open_.pop_back();
        ThreadEvent& member = *own.member;
        if (member.team) return;
        const Interval stay{(own.fork != nullptr ? own.fork : &member)->time_ns, time_ns};
        if (own.fork == nullptr && member.lane != 0) last_joined_ = member.team = execution_around(member.name, stay);
        // libomp also reports a thread's own code as a member of a team.
        if (member.team || (has_forks_ && own.fork == nullptr)) return;
        member.team = add_team(member.name);
        executions_[{member.name, stay.begin_ns}] = {stay.end_ns, member.team};
        lead(own);
    }

    ProcessDraft& process_;
    bool has_forks_;
    bool found_any_ = false;
    std::map<std::pair<std::uint32_t, std::uint64_t>, TaskId> numbered_;
    std::map<std::pair<NameId, Ns>, Execution> executions_;
    std::vector<Membership> open_;
    std::map<std::uint32_t, std::uint64_t> begun_;  // by group, on this lane
    TaskId last_joined_;
};

}  // namespace

bool form_teams(Pile<ThreadEvent>& events, ProcessDraft& process) {
    TeamFinder finder(
        process, std::any_of(events.begin(), events.end(), [](const ThreadEvent& e) { return e.enters(Role::Fork); }));
    for (ThreadEvent *first = events.begin(), *last = first; first != events.end(); first = last) {
        last = std::find_if(first, events.end(), [&](const ThreadEvent& e) { return e.lane != first->lane; });
        finder.read_lane({first, last});
    }
    return finder.found_any();
}

}  // namespace taskscope::import::otf2
