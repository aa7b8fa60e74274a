#include "inproc/binding/unseen.hpp"

#include <taskscope/runtime.h>
#include <atomic>
#include <cstdio>

namespace taskscope::binding {
namespace {

constexpr std::size_t kMaxNotes = 16;

char g_notes[kMaxNotes][480];
std::atomic<std::size_t> g_note_count;
std::atomic<bool> g_reporting;

}  // namespace

void note_unseen(const char* path, const char* reason) {
    const std::size_t index = g_note_count++;
    if (index >= kMaxNotes) return;
    static_cast<void>(std::snprintf(g_notes[index], sizeof g_notes[index],
                                    "calls to %.250s were not recorded, because %s",
                                    *path != '\0' ? path : "the program's own functions", reason));
    if (g_reporting) taskscope_warn(g_notes[index]);
}

void start_reporting_unseen() {
    g_reporting = true;
    for (std::size_t i = 0; i < kMaxNotes && i < g_note_count; ++i) taskscope_warn(g_notes[i]);
}

}  // namespace taskscope::binding
