/* As much of QUARK's interface as graphs.c uses. It fits the real library and the stand-in. */
#ifndef TASKSCOPE_TESTS_QUARK_INTERFACE_H
#define TASKSCOPE_TESTS_QUARK_INTERFACE_H

#include <stdint.h>

enum { kInput = 0x100, kOutput = 0x200, kInout = 0x300, kValue = 0x400, kNoDependency = 0x500, kDirection = 0xF00 };
enum { kLower = 0x07, kDiagonal = 0x18, kUpper = 0xE0, kRegions = 0xFF, kAccumulator = 1 << 13, kGather = 1 << 14 };
enum { kPriority = 1 << 17, kPinned = 1 << 18, kSequence = 1 << 19, kThreads = 1 << 20 };

struct quark;
struct task;
struct sequence;
typedef void body(struct quark*);

/* The rest differs by version, and may be zeros. */
struct flags {
    int priority;
    int pinned;
    intptr_t rest[8];
};

struct quark* QUARK_Setup(int threads);
struct quark* QUARK_New(int threads);
void QUARK_Worker_Loop(struct quark* quark, int rank);
void QUARK_Barrier(struct quark* quark);
void QUARK_Waitall(struct quark* quark);
void QUARK_Free(struct quark* quark);
void QUARK_Delete(struct quark* quark);
struct flags* QUARK_Task_Flag_Set(struct flags* flags, int flag, intptr_t value);
struct task* QUARK_Task_Init(struct quark* quark, body* function, struct flags* flags);
void QUARK_Task_Pack_Arg(struct quark* quark, struct task* task, int bytes, void* address, int mode);
unsigned long long QUARK_Insert_Task_Packed(struct quark* quark, struct task* task);
unsigned long long QUARK_Insert_Task(struct quark* quark, body* function, struct flags* flags, ...);
unsigned long long QUARK_Execute_Task(struct quark* quark, body* function, struct flags* flags, ...);
int QUARK_Cancel_Task(struct quark* quark, unsigned long long number);
struct sequence* QUARK_Sequence_Create(struct quark* quark);
int QUARK_Sequence_Cancel(struct quark* quark, struct sequence* sequence);
int QUARK_Sequence_Wait(struct quark* quark, struct sequence* sequence);
struct sequence* QUARK_Sequence_Destroy(struct quark* quark, struct sequence* sequence);

#endif
