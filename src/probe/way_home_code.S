/*
 * A borrowed thread is only ever pointed at the top of this routine. Its tracer stops it after
 * each system call and points it there again, and at the end restores its registers. If the tracer
 * dies instead, the thread just runs on: it closes the descriptor, restores its signal mask and
 * registers from the constants that follow the code, and jumps back to where it was.
 *
 * The routine writes no memory, and leaves the stack, the flags and the vector registers alone, so
 * small stacks and shadow stacks are safe and there is no extended state to save. Unlike
 * rt_sigreturn it keeps the kernel's restart block, so a timed sleep still ends when it should.
 */
#include "probe/way_home.h"

	.section .rodata
	.globl way_home_code
way_home_code:
	.org way_home_code + WAY_HOME_OPEN
	syscall
	mov %eax, %ebx
	jmp .Lreturn

	.org way_home_code + WAY_HOME_CALL
	syscall

	.org way_home_code + WAY_HOME_RETURN
.Lreturn:
	mov $3, %eax			/* close; %ebx is negative if nothing is open */
	mov %ebx, %edi
	syscall

	mov $14, %eax			/* rt_sigprocmask */
	mov $2, %edi			/* SIG_SETMASK */
	lea .Lsignal_mask(%rip), %rsi
	mov $0, %edx
	mov $8, %r10d
	syscall

	.irp register, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	mov .L\register(%rip), %\register
	.endr
	jmp *.Lrip(%rip)

	/* The rest of struct way_home. */
	.org way_home_code + WAY_HOME_CODE_BYTES
	.irp field, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rip, signal_mask
.L\field:
	.quad 0
	.endr

	.section .note.GNU-stack, "", @progbits
