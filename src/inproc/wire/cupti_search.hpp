// Where CUPTI is looked for, by the adapter inside a program and by `doctor`.
#pragma once

#include <dlfcn.h>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace taskscope::wire {

inline constexpr const char* kCuptiVariable = "TASKSCOPE_CUPTI";
inline constexpr const char* kKnownCuptiReleases = "12.4 to 13.2";

// Those whose headers tests/cuda holds our layouts against.
constexpr bool is_known_cupti(std::uint32_t version) {
    return (version >= 22 && version <= 28) || (version >= 130'000 && version < 130'300);
}

// Ask this before any call: CUPTI 13.2 overflows the stack, even in cuptiGetVersion, if it cannot use the driver.
inline bool suits_driver(void* cupti, int driver_major) {
    return driver_major >= (dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD) == cupti ? 13 : 12);
}

// 0 for no driver.
inline int major_release_of(void* driver) {
    int version = 0;
    const auto ask = reinterpret_cast<int (*)(int*)>(driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr);
    return ask != nullptr && ask(&version) == 0 ? version / 1000 : 0;
}

// The user's choice; or else one that is loaded, one beside the program's CUDA runtime, and the usual places.
// `cudart` is that library's path, or null.
inline void* open_cupti(const char* cudart, int driver_major) {
    if (const char* chosen = std::getenv(kCuptiVariable); chosen != nullptr && *chosen != '\0')
        return dlopen(chosen, RTLD_LAZY);
    const auto open_in = [&](const char* directory, std::size_t length, const char* below, int flags) -> void* {
        for (const int major : {13, 12}) {
            if (major > driver_major) continue;
            char path[4096];
            static_cast<void>(std::snprintf(path, sizeof path, "%.*s%slibcupti.so.%d", static_cast<int>(length),
                                            directory, below, major));
            if (void* library = dlopen(path, RTLD_LAZY | flags)) return library;
        }
        return nullptr;
    };
    void* library = open_in("", 0, "", RTLD_NOLOAD);
    const char* slash = cudart != nullptr ? std::strrchr(cudart, '/') : nullptr;
    for (const char* below : {"/", "/../extras/CUPTI/lib64/", "/../../cuda_cupti/lib/"}) {
        if (library == nullptr && slash != nullptr)
            library = open_in(cudart, static_cast<std::size_t>(slash - cudart), below, 0);
    }
    if (library == nullptr) library = open_in("", 0, "", 0);
    for (const char* root : {static_cast<const char*>(std::getenv("CUDA_HOME")), "/usr/local/cuda"}) {
        for (const char* below : {"/extras/CUPTI/lib64/", "/lib64/"}) {
            if (library == nullptr && root != nullptr) library = open_in(root, std::strlen(root), below, 0);
        }
    }
    return library;
}

}  // namespace taskscope::wire
