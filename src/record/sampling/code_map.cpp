#include "record/sampling/code_map.hpp"

#include <cstring>

namespace taskscope::sampling {
namespace {

enum : std::uint32_t { kUnknownModule, kGeneratedModule };

constexpr std::size_t kDeepestStack = 128;
constexpr std::size_t kMostSitesWithCallers = 1 << 20;

// Python's stubs have no unwinding tables.
#if defined(__aarch64__)
const symbols::FrameRule kPythonStub{.offset = 16, .return_address = -8, .frame_pointer = -16};
#else
const symbols::FrameRule kPythonStub{.offset = 16, .return_address = -8};
#endif

}  // namespace

symbols::CodeLayout& Module::layout() {
    if (!opened) opened = std::make_unique<symbols::CodeLayout>(path, build_id);
    return *opened;
}

CodeMap::CodeMap() {
    number_of({"[unknown]"});
    number_of({"[generated]"});
}

std::uint32_t CodeMap::number_of(Module module) {
    const auto [known, added] = module_numbers_.try_emplace({module.path, module.build_id, module.python},
                                                            static_cast<std::uint32_t>(modules_.size()));
    if (added) modules_.push_back(std::move(module));
    return known->second;
}

void CodeMap::map(int pid, const Mapping& mapping) {
    std::map<std::uint64_t, Area>& areas = spaces_[pid].areas;
    const std::uint64_t end = mapping.begin + mapping.size;
    // What it covers in part keeps its tail; its head needs no care, since the nearest start is looked up.
    if (auto last = areas.lower_bound(end); last != areas.begin() && (--last)->second.end > end)
        areas.try_emplace(end,
                          Area{last->second.end, last->second.file_offset + end - last->first, last->second.module});
    areas.erase(areas.lower_bound(mapping.begin), areas.lower_bound(end));
    const bool generated = mapping.path.starts_with("//") || mapping.path.starts_with("/memfd:");
    areas[mapping.begin] = {end, mapping.file_offset,
                            generated ? kGeneratedModule : number_of({mapping.path, mapping.build_id})};
}

Site CodeMap::locate(int pid, std::uint64_t address, bool may_be_python) {
    Space& space = spaces_[pid];
    auto area = space.areas.upper_bound(address);
    if (area == space.areas.begin() || address >= (--area)->second.end) return {.module = kUnknownModule};
    const std::uint32_t module = area->second.module;
    const PythonFunction* function =
        may_be_python && module == kGeneratedModule ? space.python.at(pid, address) : nullptr;
    if (function != nullptr) return {.module = number_of({"[python]", "", *function})};
    return {.module = module,
            .file_offset = modules_[module].is_file() ? address - area->first + area->second.file_offset : 0};
}

void CodeMap::add_callers(int pid, const StackCopy& stack, std::vector<Site>& chain) {
    const auto word_at = [&](std::uint64_t base, std::int64_t offset) -> std::uint64_t {
        const std::uint64_t index = base + static_cast<std::uint64_t>(offset) - stack.stack_pointer;
        std::uint64_t word = 0;
        if (index < stack.bytes.size() && stack.bytes.size() - index >= sizeof word)
            std::memcpy(&word, stack.bytes.data() + index, sizeof word);
        return word;
    };
    std::uint64_t stack_pointer = stack.stack_pointer;
    std::uint64_t frame_pointer = stack.frame_pointer;
    while (chain.size() < kDeepestStack) {
        const bool innermost = chain.size() == 1;
        Module& module = module_of(chain.back());
        std::optional<symbols::FrameRule> rule;
        if (module.is_file()) rule = module.layout().frame_rule(chain.back().file_offset);
        if (module.python && !innermost) rule = kPythonStub;
        if (!rule) return;
        const std::uint64_t base = rule->from_frame_pointer ? frame_pointer : stack_pointer;
        const std::uint64_t frame =
            rule->realigned ? word_at(base, rule->offset) : base + static_cast<std::uint64_t>(rule->offset);
        const std::uint64_t returns_to = rule->return_address ? word_at(frame, *rule->return_address)
                                         : innermost          ? stack.link_register
                                                              : 0;
        if (returns_to == 0 || frame < stack_pointer) return;
        // In an epilogue, the tables still name the place that it was restored from.
        if (rule->frame_pointer && frame + static_cast<std::uint64_t>(*rule->frame_pointer) >= stack_pointer)
            frame_pointer = word_at(frame, *rule->frame_pointer);
        if (rule->realigned) frame_pointer = word_at(frame_pointer, 0);
        stack_pointer = frame;
        const Site caller = locate(pid, returns_to - 1, true);
        if (caller.module == kUnknownModule) return;
        chain.push_back(caller);
    }
}

std::uint32_t CodeMap::site_at(int pid, std::uint64_t address, const StackCopy* stack) {
    std::vector<Site> chain{locate(pid, address, stack != nullptr)};
    if (stack != nullptr && sites_.size() < kMostSitesWithCallers) add_callers(pid, *stack, chain);
    std::reverse(chain.begin(), chain.end());
    std::uint32_t number = 0;
    for (Site& link : chain) {
        link.caller = number;
        const auto [known, added] = site_numbers_.try_emplace(link, static_cast<std::uint32_t>(sites_.size()));
        if (added) sites_.push_back(link);
        number = known->second;
    }
    return number;
}

}  // namespace taskscope::sampling
