/* The parts of victim.c that need every register. */

#define GENERAL rax, rdi, rsi, rdx, r10, r8, r9, rbx, rbp, rsp, r12, r13, r14, r15, rcx, r11
#define VECTOR_COMPONENTS 0xe6 /* SSE, AVX and AVX-512 */

.macro save_vectors into
	mov $VECTOR_COMPONENTS, %eax
	mov $0, %edx
	xsave \into(%rip)
.endm

/*
 * void run_round(void): loads all registers from `before`, makes the system call that they describe
 * or spins until `spinning` is cleared, and stores them in `after`. Meanwhile the stack pointer is
 * just another pattern, so anything that uses this thread's stack crashes it.
 */
	.text
	.globl run_round
run_round:
	.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
	mov %rsp, own_stack(%rip)
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movdqu before + 7 * \n(%rip), %xmm\n
	.endr
	save_vectors vectors_before
	.set offset, 0
	.irp register, GENERAL
	mov before + offset(%rip), %\register
	.set offset, offset + 8
	.endr

	cmp $-1, %rax /* SPIN */
	je 1f
	syscall
	jmp 2f
	/* Most of the time goes by between setting the carry flag and relying on it. */
1:	stc
	pause
	jnc crash
	cmpb $0, spinning(%rip)
	jne 1b

2:	.set offset, 0
	.irp register, GENERAL
	mov %\register, after + offset(%rip)
	.set offset, offset + 8
	.endr
	save_vectors vectors_after
	mov own_stack(%rip), %rsp
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	ret

/*
 * void run_sequence(uint64_t *rseq_cs): stays in a restartable sequence until it is aborted.
 * Crashes if the kernel has forgotten the sequence while the thread is still inside.
 */
	.globl run_sequence
run_sequence:
	lea sequence(%rip), %rax
	mov %rax, (%rdi)
sequence_start:
	cmpq $0, (%rdi)
	jne sequence_start
crash:
	ud2
sequence_end:
	.long 0x53053053 /* the signature that glibc registers */
sequence_abort:
	ret

	.data
	.balign 32
sequence:
	.long 0, 0
	.quad sequence_start, sequence_end - sequence_start, sequence_abort
own_stack:
	.quad 0

	.section .note.GNU-stack, "", @progbits
