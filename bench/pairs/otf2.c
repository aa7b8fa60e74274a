/* OTF2's event writer, stamped with the cycle counter, writing into ./otf2. */
#include <otf2/OTF2_Pthread_Locks.h>
#include <otf2/otf2.h>

#include "cycle_counter.h"
#include "pairs.h"

static OTF2_Archive* archive;

static OTF2_FlushType before_flush(void* data, OTF2_FileType type, OTF2_LocationRef location, void* caller,
                                   bool final) {
    return OTF2_FLUSH;
}

static void open_tracer(int threads) {
    static const OTF2_FlushCallbacks flush = {before_flush, NULL};
    archive = OTF2_Archive_Open("otf2", "pairs", OTF2_FILEMODE_WRITE, 1 << 20, 4 << 20, OTF2_SUBSTRATE_POSIX,
                                OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Pthread_Archive_SetLockingCallbacks(archive, NULL);
    OTF2_Archive_OpenEvtFiles(archive);
}

static void* open_thread(int thread) { return OTF2_Archive_GetEvtWriter(archive, thread); }
static void close_thread(void* thread_state) { OTF2_Archive_CloseEvtWriter(archive, thread_state); }

static void close_tracer(void) {
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_Close(archive);
}

static inline void record_pair(void* thread_state) {
    OTF2_EvtWriter_Enter(thread_state, NULL, cycle_counter(), 0);
    OTF2_EvtWriter_Leave(thread_state, NULL, cycle_counter(), 0);
}
