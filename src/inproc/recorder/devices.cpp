// <taskscope/devices.h>.
#include <taskscope/devices.h>
#include <tuple>

#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/device_records.hpp"

namespace recorder = taskscope::recorder;
namespace wire = taskscope::wire;

extern "C" {

uint64_t taskscope_device_clock(void) { return wire::read_clock(recorder::g_clock); }

int taskscope_device_report(const taskscope_device_activity* activity) {
    if (activity == nullptr || activity->size < sizeof *activity) return 0;
    if (activity->kind == TASKSCOPE_DEVICE_START && recorder::is_recording()) {
        const recorder::Entry entry;
        const recorder::HostStateGuard host;
        if (!entry.reentered()) recorder::announce(wire::kHasDevices);
    }
    const wire::DeviceActivity record{.activity = activity->flags << 8 | (activity->kind & 0xFF),
                                      .name = activity->name,
                                      .correlation = activity->correlation,
                                      .thread = activity->thread,
                                      .device = activity->device,
                                      .context = activity->context,
                                      .stream = activity->stream,
                                      .begin = activity->begin,
                                      .end = activity->end,
                                      .bytes = activity->bytes,
                                      .object = activity->object,
                                      .other = activity->other};
    const auto append = [](auto... words) { return recorder::append<wire::RecordType::Extension>(0, words...); };
    return std::apply(append, wire::words_of(record)) != 0 ? 1 : 0;
}

}  // extern "C"
