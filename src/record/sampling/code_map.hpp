// What each process has mapped where, and the places in the code that were sampled, with their callers.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "record/sampling/perf_events.hpp"
#include "record/sampling/python_frames.hpp"
#include "record/symbols/code_layout.hpp"

namespace taskscope::sampling {

struct Module {
    std::string path;  // or a name in brackets, for code without a file
    std::string build_id;
    std::optional<PythonFunction> python;  // it stands for this function alone
    std::unique_ptr<symbols::CodeLayout> opened;

    bool is_file() const { return !python && path.starts_with('/'); }
    symbols::CodeLayout& layout();
};

struct Site {
    std::uint32_t caller = 0;  // an earlier site, or 0
    std::uint32_t module = 0;
    std::uint64_t file_offset = 0;

    auto operator<=>(const Site&) const = default;
};

class CodeMap {
public:
    CodeMap();

    void map(int pid, const Mapping& mapping);
    void inherit(int pid, int parent_pid) { spaces_[pid] = spaces_[parent_pid].forked(); }
    void forget(int pid) { spaces_.erase(pid); }

    // With a stack, its callers are those that the copy reaches. Never 0.
    std::uint32_t site_at(int pid, std::uint64_t address, const StackCopy* stack);
    const Site& site(std::uint32_t number) const { return sites_[number]; }
    Module& module_of(const Site& site) { return modules_[site.module]; }

private:
    struct Area {
        std::uint64_t end;
        std::uint64_t file_offset;
        std::uint32_t module;
    };
    struct Space {
        std::map<std::uint64_t, Area> areas;
        PythonFrames python;

        Space forked() const { return {areas}; }
    };

    std::uint32_t number_of(Module module);
    Site locate(int pid, std::uint64_t address, bool may_be_python);
    void add_callers(int pid, const StackCopy& stack, std::vector<Site>& chain);

    std::map<int, Space> spaces_;
    std::deque<Module> modules_;
    std::map<std::tuple<std::string, std::string, std::optional<PythonFunction>>, std::uint32_t> module_numbers_;
    std::vector<Site> sites_{1};
    std::map<Site, std::uint32_t> site_numbers_;
};

}  // namespace taskscope::sampling
