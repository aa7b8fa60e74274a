#include "trace/import/chrome/gpu_events.hpp"

#include "trace/import/common/words.hpp"

namespace taskscope::import::chrome {
namespace {

using device::Activity;
using device::ActivityKind;

// None for the -1 that stands for it. A trace that went through a data frame writes 7 as 7.0.
template <typename Number>
std::optional<Number> whole_argument(const Event& event, std::string_view name) {
    const std::string_view text = event.argument(name);
    const std::size_t point = text.find_last_not_of('0');
    return parse_number<Number>(point != std::string_view::npos && text[point] == '.' ? text.substr(0, point) : text);
}

template <typename Number>
Number argument_of(const Event& event, std::string_view name) {
    return whole_argument<Number>(event, name).value_or(0);
}

std::optional<ActivityKind> gpu_kind_of(const Event& event) {
    const std::string_view category = event[Member::Category];
    if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime")
        return event.argument("correlation").empty() ? std::nullopt : std::optional(ActivityKind::Call);
    if (event.argument("stream").empty()) return std::nullopt;
    if (category == "kernel" || category == "Kernel") return ActivityKind::Kernel;
    if (category == "gpu_memcpy" || category == "Memcpy") return ActivityKind::Copy;
    if (category == "gpu_memset" || category == "Memset") return ActivityKind::Memset;
    if (category != "cuda_sync") return std::nullopt;
    const std::string_view name = event[Member::Name];
    return name == "Stream Wait Event" ? ActivityKind::StreamWait
           : name == "Stream Sync"     ? ActivityKind::StreamSync
           : name == "Context Sync"    ? ActivityKind::ContextSync
                                       : ActivityKind::EventSync;
}

// A wait names the call that recorded its event, and that call's stream.
void add_recording(const Event& event, Activity& wait, device::Log& log) {
    const auto stream = whole_argument<std::uint32_t>(event, "wait_on_stream");
    if (!stream) return;
    wait.object = argument_of<std::uint64_t>(event, "wait_on_cuda_event_record_corr_id");
    log.push_back({.kind = ActivityKind::EventRecord,
                   .correlation = wait.object,
                   .stream = {wait.stream.context, *stream},
                   .object = wait.object});
}

}  // namespace

bool take_gpu_slice(const Event& event, const Interval& interval, Track& track, Timeline& timeline, Draft& draft) {
    const std::optional<ActivityKind> kind = event.arguments.empty() ? std::nullopt : gpu_kind_of(event);
    if (!kind) return false;
    if (timeline.gpu_log.size() >= kMaxTasks) throw LimitExceeded{kMaxTasks, "GPU records"};
    const std::string_view name = event[Member::Name];
    const auto device = argument_of<std::uint32_t>(event, "device");
    Activity activity{.kind = *kind,
                      .correlation = argument_of<std::uint64_t>(event, "correlation"),
                      .thread = ThreadId(track.index),
                      .device = device,
                      .stream = {device, argument_of<std::uint32_t>(event, "stream")},
                      .bytes = argument_of<std::uint64_t>(event, "bytes")};
    if (*kind <= ActivityKind::Memset) {
        activity.name = LabelId(draft.name(name).value);
        activity.interval = interval;
    } else {
        add_recording(event, activity, timeline.gpu_log);
    }
    if (*kind == ActivityKind::Copy) {
        activity.direction = contains(name, "HtoD")   ? Direction::ToDevice
                             : contains(name, "DtoH") ? Direction::ToHost
                                                      : Direction::OnDevice;
        activity.pageable = contains(name, "Pageable");
    }
    if (const std::string_view group = event.argument("Process Group Name"); !group.empty())
        activity.other = TextHash()(group) | 1U;
    timeline.gpu_log.push_back(activity);
    return *kind != ActivityKind::Call;
}

}  // namespace taskscope::import::chrome
