// PAPI, loaded when first needed: the recorder links to libc alone, and works where PAPI is missing.
//
// It is our own copy, in a namespace of its own. One that we shared would let the program start no events on a thread
// where we count, and would be gone after the program's PAPI_shutdown.
#pragma once

namespace taskscope::recorder {

struct Papi {
    static constexpr int kOk = 0;
    static constexpr int kNoSet = -1;

    int (*create_eventset)(int* set);
    int (*add_named_event)(int set, const char* name);
    int (*remove_named_event)(int set, const char* name);
    int (*start)(int set);
    int (*read)(int set, long long* counts);
    int (*stop)(int set, long long* counts);
    int (*cleanup_eventset)(int set);
    int (*destroy_eventset)(int* set);
};

// Loads the library, and does not yet start it.
void open_papi();
// Null if it cannot be loaded or started. Each thread must call it before it uses the result.
const Papi* load_papi();

}  // namespace taskscope::recorder
