// What the timeline colours. A category is a cause of time, or one of the classes into which a mode sorts tasks.
#pragma once

#include "engine/query/summary.hpp"
#include "present/timeline/palette.hpp"

namespace taskscope {

using Category = std::uint8_t;

inline constexpr Category kFirstClass = kCauses.size();
inline constexpr std::size_t kMaxClasses = 24;

constexpr Category category_of(Cause cause) { return static_cast<Category>(cause); }

enum class Mode : std::uint8_t { Kernel, Sequence, Iteration, Slack, Outliers };

inline constexpr std::array kModes{Mode::Kernel, Mode::Sequence, Mode::Iteration, Mode::Slack, Mode::Outliers};

std::string_view name_of(Mode mode);
std::string_view meaning_of(Mode mode);
// As a legend names it: what executes outside tasks is the program's own code, or else a GPU as a whole.
std::string_view label_of(Cause cause, const Process& main);

struct Swatch {
    std::string name;
    std::string colour;       // "#rrggbb": PLASMA's, for a kernel that it knows
    std::string safe_colour;  // from a palette for colour-blind readers
};

// The classes of each mode, common to all processes. A mode that the trace gives nothing for has none.
class Legend {
public:
    explicit Legend(const Summary& summary);

    const std::vector<Swatch>& of(Mode mode) const { return swatches_[static_cast<std::size_t>(mode)]; }
    // Rare kernels and regions share the last class.
    Category category_of_name(const std::string& name) const;
    // Sequences take the colours in turn, whatever their numbers.
    Category category_of_sequence(std::optional<std::int64_t> sequence) const;
    static Category category_of_iteration(std::optional<std::int64_t> iteration);
    // Gives each kernel and region of two runs one colour in both, and no other that colour.
    static void share_colours(Legend& a, Legend& b);

private:
    std::vector<Colourable> kernels_;      // by class
    std::vector<std::string> ids_;         // likewise: those by which `diff` matches them
    std::vector<std::int64_t> sequences_;  // ascending
    std::array<std::vector<Swatch>, kModes.size()> swatches_;
    std::map<std::string, Category> by_name_;
};

class TaskClasses {
public:
    // The legend must outlive it.
    TaskClasses(const ProcessAnalysis& analysis, const Legend& legend);

    Category of(TaskId task, Mode mode) const;
    Category of_label(LabelId label) const { return by_label_[label]; }
    std::size_t class_count(Mode mode) const { return legend_.of(mode).size(); }
    std::optional<Ns> slack_ns(TaskId task) const {
        return slack_ns_.empty() ? std::nullopt : std::optional(slack_ns_[task]);
    }
    bool is_outlier(TaskId task) const { return outlier_[task] != 0; }

private:
    const TaskTable& tasks_;
    const Legend& legend_;
    Ns span_ns_;
    Column<LabelId, Category> by_label_;
    Column<TaskId, Ns> slack_ns_;
    Column<TaskId, std::uint8_t> outlier_;
};

}  // namespace taskscope
