/*
 * The stubs and the trampoline of function.h. x19 points to the call; x9 and x17 are free. x16 is
 * kept, since it tells the loader which lazy slot to bind.
 */
#include "measure/connectors/function/function.h"

#define FRAME_SIZE 224

.macro transfer_registers operation
    \operation x0, x1, [sp, #16]
    \operation x2, x3, [sp, #32]
    \operation x4, x5, [sp, #48]
    \operation x6, x7, [sp, #64]
    \operation x8, x16, [sp, #80]
    \operation q0, q1, [sp, #96]
    \operation q2, q3, [sp, #128]
    \operation q4, q5, [sp, #160]
    \operation q6, q7, [sp, #192]
.endm

.macro save_registers
    stp x29, x30, [sp, #-FRAME_SIZE]!
    .cfi_def_cfa_offset FRAME_SIZE
    .cfi_offset x29, -FRAME_SIZE
    .cfi_offset x30, 8 - FRAME_SIZE
    mov x29, sp
    transfer_registers stp
.endm

.macro restore_registers
    transfer_registers ldp
    ldp x29, x30, [sp], #FRAME_SIZE
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
.endm

/* The return address is at [x19], and the caller's x19 at [x19, #8]. */
.macro frame_is_in_call
    .cfi_escape 0x10, 30, 2, 0x83, 0
    .cfi_escape 0x10, 19, 2, 0x83, 8
.endm

/* Makes the frame an ordinary one again, and leaves the call in x9. */
.macro leave_call
    mov x9, x19
    ldp x30, x19, [x9]
    .cfi_restore x30
    .cfi_restore x19
.endm

.macro local_label name
    .globl \name
    .hidden \name
\name:
.endm

    .text
    .balign 4
    .type pi_trampoline, %function
pi_trampoline:
    .cfi_startproc
    .cfi_personality 0x1b, pi_call_personality
    save_registers
    mov w0, w17
    bl pi_call_begin
    mov x17, x0
    mov x9, x1
    restore_registers
    cbnz x9, 1f
    br x17

1:  stp x30, x19, [x9]
    mov x19, x9
    frame_is_in_call
    blr x17
    local_label pi_trampoline_returned
    leave_call
    save_registers
    mov x0, x9
    bl pi_call_end
    restore_registers
    ret

    /* The unwinding goes on as if the caller had asked for it. */
    frame_is_in_call
    local_label pi_trampoline_unwinding
    leave_call
    save_registers
    mov x0, x9
    bl pi_call_abandon
    mov x9, x0
    restore_registers
    mov x0, x9
    b _Unwind_Resume
    .cfi_endproc
    .size pi_trampoline, . - pi_trampoline

    .balign PI_STUB_SIZE
    local_label pi_stubs
    .cfi_startproc
    .set .Lnumber, 0
    .rept PI_STUB_COUNT
    mov w17, #.Lnumber
    b pi_trampoline
    .balign PI_STUB_SIZE
    .set .Lnumber, .Lnumber + 1
    .endr
    .cfi_endproc

    .section .note.GNU-stack, "", %progbits
