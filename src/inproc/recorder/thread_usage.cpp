#include "inproc/recorder/thread_usage.hpp"

#include <dirent.h>
#include <cstdio>
#include <cstdlib>

#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/system_calls.hpp"

namespace taskscope::recorder {

void record_thread_usage(pid_t thread) {
    const HostStateGuard host;
    constexpr std::uint64_t kUnknown = ~std::uint64_t{0};
    std::uint64_t cpu_ns = kUnknown;
    std::uint64_t queued_ns = kUnknown;
    char text[96] = {};
    static_cast<void>(std::snprintf(text, sizeof text, "/proc/self/task/%d/schedstat", thread));
    if (const int file = open(text, O_RDONLY | O_CLOEXEC); file >= 0) {
        if (const ssize_t size = read(file, text, sizeof text - 1); size > 0) {
            text[size] = '\0';
            char* rest = nullptr;
            cpu_ns = std::strtoull(text, &rest, 10);
            queued_ns = std::strtoull(rest, nullptr, 10);
        }
        close(file);
    }
    if (timespec used{}; thread == wire::thread_id() && clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0) {
        cpu_ns = static_cast<std::uint64_t>(used.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(used.tv_nsec);
    }

    constexpr std::size_t kFixedWords = 5;
    constexpr std::size_t kMaskWords = 4096 / 32;
    alignas(cpu_set_t) wire::Word mask[kMaskWords] = {};
    sched_getaffinity(thread, sizeof mask, reinterpret_cast<cpu_set_t*>(mask));
    std::size_t used_words = kMaskWords;
    while (used_words > 0 && mask[used_words - 1] == 0) --used_words;

    wire::Word payload[kFixedWords + kMaskWords] = {static_cast<wire::Word>(thread), wire::low_word(cpu_ns),
                                                    wire::high_word(cpu_ns), wire::low_word(queued_ns),
                                                    wire::high_word(queued_ns)};
    std::memcpy(payload + kFixedWords, mask, used_words * sizeof(wire::Word));
    append_slowly(wire::RecordType::ThreadUsage, 0, {payload, kFixedWords + used_words});
}

void record_usage_of_all_threads() {
    const HostStateGuard host;
    const int directory = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) return;
    alignas(dirent64) char entries[1024];
    for (ssize_t size = 0; (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
            const auto thread = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
            if (thread > 0) record_thread_usage(thread);
            at += entry->d_reclen;
        }
    }
    close(directory);
}

}  // namespace taskscope::recorder
