// What an export needs beyond its slices to be read back with the same causes and path: who submitted what, and what
// each thread waited for. docs/export.md lists the names.
#pragma once

#include "present/export/common/task_facts.hpp"

namespace taskscope::exporting {

// Each answer lasts until the next question, and is empty where the export keeps no waits.
class WaitFacts {
public:
    explicit WaitFacts(const Contents& contents) : contents_(contents), tasks_(contents, true) {}

    std::span<const NamedValue> of(const ProcessContents& process);
    std::span<const NamedValue> of(const Track& track);
    std::span<const NamedValue> of(const ProcessContents& process, const Slice& slice);
    std::span<const NamedValue> of_message(std::size_t index, bool receives);
    std::span<const NamedValue> of(const ProcessContents& process, const Collective& collective);

private:
    void start();
    void add(std::string_view name, std::integral auto number) {
        facts_.push_back({name, static_cast<std::int64_t>(number)});
    }
    void add_text(std::string_view name, std::string text);
    void add_request(const ProcessContents& process, const Request& request);
    void add_sequel(const ProcessContents& process, IdRange<StrandId> strands);
    void add_submissions(const ProcessContents& process, IdRange<StrandId> strands);

    const Contents& contents_;
    TaskFacts tasks_;
    std::vector<NamedValue> facts_;
    std::deque<std::string> texts_;
    const ProcessContents* indexed_ = nullptr;
    std::vector<std::pair<StrandId, TaskId>> submitted_;  // those that are no task of the program, by creator
};

}  // namespace taskscope::exporting
