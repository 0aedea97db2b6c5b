/* The stubs and the trampoline of function.h. %rbx points to the call; %r10 and %r11 are free. */
#include "measure/connectors/function/function.h"

/* x87, SSE, AVX, and the upper halves of %zmm0 to %zmm15: wherever an argument or result may be. */
#define VECTOR_STATE 0x47
#define VECTOR_STATE_SIZE 2048
#define XSAVE_HEADER 512

.macro save_registers
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp name, rax, rdx, rdi, rsi, rcx, r8, r9
    push %\name
    .endr
    sub $VECTOR_STATE_SIZE, %rsp
    and $-64, %rsp
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    movq $0, XSAVE_HEADER + \offset(%rsp)
    .endr
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xsave64 (%rsp)
    emms /* C code expects the x87 stack to be empty, and a long double may be on it. */
.endm

.macro restore_registers
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    lea -56(%rbp), %rsp
    .irp name, r9, r8, rcx, rsi, rdi, rdx, rax
    pop %\name
    .endr
    pop %rbp
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
.endm

/* The return address is at 0(%rbx), and the caller's %rbx at 8(%rbx). */
.macro frame_is_in_call
    .cfi_def_cfa_offset 0
    .cfi_escape 0x10, 16, 2, 0x73, 0
    .cfi_escape 0x10, 3, 2, 0x73, 8
.endm

/* Makes the frame an ordinary one again, and leaves the call in %r11. */
.macro leave_call
    push (%rbx)
    .cfi_def_cfa_offset 8
    .cfi_offset %rip, -8
    mov %rbx, %r11
    mov 8(%r11), %rbx
    .cfi_restore %rbx
.endm

.macro local_label name
    .globl \name
    .hidden \name
\name:
.endm

    .text
    .type pi_trampoline, @function
pi_trampoline:
    .cfi_startproc
    .cfi_personality 0x1b, pi_call_personality
    save_registers
    mov %r11d, %edi
    call pi_call_begin
    mov %rax, %r11
    mov %rdx, %r10
    restore_registers
    test %r10, %r10
    jnz 1f
    jmp *%r11

1:  mov %rbx, 8(%r10)
    mov %r10, %rbx
    .cfi_escape 0x10, 3, 2, 0x73, 8
    pop (%rbx)
    frame_is_in_call
    call *%r11
    local_label pi_trampoline_returned
    leave_call
    save_registers
    mov %r11, %rdi
    call pi_call_end
    restore_registers
    ret

    /* The unwinding goes on as if the caller had asked for it. */
    frame_is_in_call
    local_label pi_trampoline_unwinding
    leave_call
    push %rax
    .cfi_def_cfa_offset 16
    mov %r11, %rdi
    call pi_call_abandon
    mov %rax, %rdi
    pop %rax
    .cfi_def_cfa_offset 8
    jmp _Unwind_Resume@PLT
    .cfi_endproc
    .size pi_trampoline, . - pi_trampoline

    .balign PI_STUB_SIZE
    local_label pi_stubs
    .cfi_startproc
    .set .Lnumber, 0
    .rept PI_STUB_COUNT
    mov $.Lnumber, %r11d
    jmp pi_trampoline
    .balign PI_STUB_SIZE
    .set .Lnumber, .Lnumber + 1
    .endr
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
