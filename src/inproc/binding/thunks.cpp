// The machine code behind call.hpp.
//
// While a continued call runs, our frame takes no stack, and a register that calls preserve points to the
// continuation. Unwinders tell frames apart by their size, so ours claims a few bytes, and states the true stack
// pointer apart. The frame of a tail call lies right on top of another such, and claims fewer.
#include "inproc/binding/thunks.hpp"

namespace taskscope::binding {

static_assert(sizeof(Binding) == 32 && offsetof(Binding, target) == 8 && offsetof(Binding, detail) == 24);
static_assert(kStandIn + 1 == 0);
static_assert(offsetof(Continuation, return_address) == 8 && offsetof(Continuation, resume) == 16);

Binding taskscope_bindings[kThunkCount];

#if defined(__x86_64__)

static_assert(offsetof(Call, binding) == 56 && offsetof(Call, vectors) == 80 && offsetof(Call, return_address) == 216);

asm(R"(
    .pushsection .text
    .macro each_vector load
    .irp n,0,1,2,3,4,5,6,7
    .if \load
    movaps 80+16*\n(%rsp), %xmm\n
    .else
    movaps %xmm\n, 80+16*\n(%rsp)
    .endif
    .endr
    .endm

    .macro continued label, claimed
    .cfi_remember_state
    mov %rbx, (%r10)
    mov %r10, %rbx
    .cfi_escape 0x10, 3, 2, 0x73, 0                     # rbx is at (rbx)
    pop %r10
    .cfi_def_cfa_offset \claimed
    .cfi_escape 0x16, 7, 2, 0x30+\claimed, 0x1c         # rsp is the frame's address, less what it claims
    .cfi_register 16, 10
    mov %r10, 8(%rbx)
    .cfi_escape 0x10, 16, 2, 0x73, 8                    # the return address is at 8(rbx)
    call *%r11
    .globl \label
    .type \label, %function
\label:
    push 8(%rbx)
    .cfi_def_cfa_offset 8
    .cfi_restore 7
    .cfi_offset 16, -8
    mov %rbx, %rdi
    mov (%rdi), %rbx
    .cfi_restore 3
    sub $56, %rsp
    .cfi_def_cfa_offset 64
    movaps %xmm0, (%rsp)
    movaps %xmm1, 16(%rsp)
    mov %rax, 32(%rsp)
    mov %rdx, 40(%rsp)
    mov %rax, %rsi
    call *16(%rdi)
    movaps (%rsp), %xmm0
    movaps 16(%rsp), %xmm1
    mov 32(%rsp), %rax
    mov 40(%rsp), %rdx
    add $56, %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_restore_state
    .endm

    .p2align 6
    .type taskscope_enter, @function
taskscope_enter:
    .cfi_startproc
    cmpl $-1, 24(%r11)
    jne 5f
    jmp *(%r11)
5:  sub $216, %rsp
    .cfi_def_cfa_offset 224
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    mov %rax, 48(%rsp)
    mov %r11, 56(%rsp)
    mov 8(%r11), %rax
    mov %rax, 64(%rsp)
    movq $0, 72(%rsp)
    mov %rbp, 208(%rsp)
    each_vector 0
    mov %rsp, %rdi
    call *(%r11)
    each_vector 1
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 24(%rsp), %rcx
    mov 32(%rsp), %r8
    mov 40(%rsp), %r9
    mov 48(%rsp), %rax
    mov 72(%rsp), %r10
    test %r10, %r10
    jnz 1f
    .cfi_remember_state
    mov 64(%rsp), %r11
    add $216, %rsp
    .cfi_def_cfa_offset 8
    jmp *%r11
    .cfi_restore_state
1:  lea 3f(%rip), %r11
    sub 216(%rsp), %r11
    cmp $3f-2f, %r11
    mov 64(%rsp), %r11
    lea 216(%rsp), %rsp
    .cfi_def_cfa_offset 8
    jb 4f
2:  continued taskscope_resume, 8
4:  continued taskscope_resume_tail_call, 4
3:
    .globl taskscope_just_return
    .type taskscope_just_return, %function
taskscope_just_return:
    endbr64
    ret
    .cfi_endproc
    .size taskscope_enter, .-taskscope_enter

    .p2align 4
    .globl taskscope_thunks
    .hidden taskscope_thunks
    .type taskscope_thunks, @function
taskscope_thunks:
    .cfi_startproc
    .set .Loffset, 0
    .rept )" TASKSCOPE_TEXT_OF(TASKSCOPE_THUNK_COUNT) R"(
    endbr64
    lea taskscope_bindings+.Loffset(%rip), %r11
    .byte 0xe9                                          # a jump of one length, however near
    .long taskscope_enter-.-4
    .set .Loffset, .Loffset+32
    .endr
    .cfi_endproc
    .size taskscope_thunks, .-taskscope_thunks
    .popsection
)");

#elif defined(__aarch64__)

static_assert(offsetof(Call, binding) == 72 && offsetof(Call, vectors) == 96 && offsetof(Call, return_address) == 232);

asm(R"(
    .pushsection .text
    .macro each_argument op
    \op x0, x1, [sp]
    \op x2, x3, [sp, 16]
    \op x4, x5, [sp, 32]
    \op x6, x7, [sp, 48]
    \op q0, q1, [sp, 96]
    \op q2, q3, [sp, 128]
    \op q4, q5, [sp, 160]
    \op q6, q7, [sp, 192]
    .endm

    .macro each_result op
    \op x0, x1, [sp]
    \op q0, q1, [sp, 32]
    \op q2, q3, [sp, 64]
    .endm

    .macro continued label, claimed
    .cfi_remember_state
    stp x19, x30, [x16]
    mov x19, x16
    .cfi_escape 0x10, 19, 2, 0x83, 0                    // x19 is at [x19]
    .cfi_escape 0x10, 30, 2, 0x83, 8                    // the return address is at [x19, 8]
    .cfi_def_cfa_offset \claimed
    .cfi_escape 0x16, 31, 2, 0x30+\claimed, 0x1c        // sp is the frame's address, less what it claims
    blr x17
    .globl \label
    .type \label, %function
\label:
    mov x16, x19
    ldp x19, x30, [x16]
    .cfi_restore 19
    .cfi_restore 30
    .cfi_restore 31
    .cfi_def_cfa_offset 0
    sub sp, sp, 96
    .cfi_def_cfa_offset 96
    str x30, [sp, 16]
    .cfi_offset 30, -80
    each_result stp
    mov x1, x0
    mov x0, x16
    ldr x17, [x16, 16]
    blr x17
    each_result ldp
    ldr x30, [sp, 16]
    .cfi_restore 30
    add sp, sp, 96
    .cfi_def_cfa_offset 0
    ret
    .cfi_restore_state
    .endm

    .p2align 6
    .type taskscope_enter, %function
taskscope_enter:
    .cfi_startproc
    ldr w17, [x16, 24]
    cmn w17, 1
    b.ne 5f
    ldr x17, [x16]
    br x17
5:  sub sp, sp, 240
    .cfi_def_cfa_offset 240
    str x30, [sp, 232]
    .cfi_offset 30, -8
    each_argument stp
    stp x8, x16, [sp, 64]
    ldp x17, x16, [x16]
    stp x16, xzr, [sp, 80]
    mov x0, sp
    blr x17
    each_argument ldp
    ldr x8, [sp, 64]
    ldp x17, x16, [sp, 80]
    ldr x30, [sp, 232]
    .cfi_restore 30
    add sp, sp, 240
    .cfi_def_cfa_offset 0
    cbnz x16, 1f
    br x17
1:  adr x9, 3f
    sub x9, x9, x30
    cmp x9, 3f-2f
    b.lo 4f
2:  continued taskscope_resume, 8
4:  continued taskscope_resume_tail_call, 4
3:
    .globl taskscope_just_return
    .type taskscope_just_return, %function
taskscope_just_return:
    hint 34                                             // bti c
    ret
    .cfi_endproc
    .size taskscope_enter, .-taskscope_enter

    .p2align 4
    .globl taskscope_thunks
    .hidden taskscope_thunks
    .type taskscope_thunks, %function
taskscope_thunks:
    .cfi_startproc
    .set .Loffset, 0
    .rept )" TASKSCOPE_TEXT_OF(TASKSCOPE_THUNK_COUNT) R"(
    hint 34
    adrp x16, taskscope_bindings+.Loffset
    add x16, x16, :lo12:taskscope_bindings+.Loffset
    b taskscope_enter
    .set .Loffset, .Loffset+32
    .endr
    .cfi_endproc
    .size taskscope_thunks, .-taskscope_thunks
    .popsection
)");

#endif

}  // namespace taskscope::binding
