/*
 * The hook's two handlers, for the usual call: its tally is in the first slot searched, its marker
 * is set, and it is neither slow nor a new maximum. They do what tally.h does, but by hand, because
 * reading the TSC twice takes most of the time allowed and a compiler spends the rest on saving
 * registers. Before writing to the tally, they hand any other call to timing.c.
 */
#include "probe/calls/stub/offsets.h"

#define AREA(offset) __ehdr_start + offset(%rip)
#define TALLY_TID (TALLY_KEY + NUMBER_BITS / 8)
#define LONGEST_TICKS 0x7fffffff

.macro save register
	push \register
	.cfi_adjust_cfa_offset 8
.endm

.macro restore register
	pop \register
	.cfi_adjust_cfa_offset -8
.endm

/* The hook has kept the arguments. */
.macro restore_on_entry
	restore %rax
	mov CALL_RSI(%rdi), %rsi
	mov CALL_RDX(%rdi), %rdx
.endm

.macro restore_on_leaving
	restore %rsi
	restore %rcx
	restore %rdx
	restore %rax
.endm

	.text
	.hidden __ehdr_start
	.globl hook_enter
	.type hook_enter, @function
	.p2align 6
hook_enter:
	.cfi_startproc
	save %rax
	mov %es, %eax
	cmp AREA(QUICK_SELECTOR), %eax
	jne .Lenter_in_general

	mov AREA(TID_OFFSET), %rax
	mov %fs:(%rax), %eax
	imul $SLOT_STRIDE, CALL_SITE(%rdi), %edx
	add %eax, %edx
	and $SLOT_COUNT - 1, %edx
	lea AREA(SLOTS), %rsi
	movzwl (%rsi, %rdx, 8), %edx
	imul $TALLY_BYTES, %edx, %edx
	lea AREA(TALLIES), %rsi
	add %rdx, %rsi				/* the tally */
	shl $NUMBER_BITS, %rax
	or CALL_SITE(%rdi), %rax		/* the key */
	cmp TALLY_KEY(%rsi), %rax
	jne .Lenter_in_general

	rdtsc
	shl $32, %rdx
	or %rdx, %rax
	mov %rax, FRAME_START(%rdi)
	mov %rax, TALLY_LAST_START(%rsi)
	mov %rsi, FRAME_QUICK_TALLY(%rdi)
	mov $1, %eax
	xadd %rax, TALLY_BEGUN(%rsi)
	mov %rax, FRAME_INDEX(%rdi)
	mov TALLY_LAST_END(%rsi), %rax
	mov %rax, FRAME_PREVIOUS_END(%rdi)
	.cfi_remember_state
	restore_on_entry
	ret
	.cfi_restore_state

.Lenter_in_general:
	restore_on_entry
	jmp whystall_enter
	.cfi_endproc
	.size hook_enter, . - hook_enter

	.globl hook_leave
	.type hook_leave, @function
	.p2align 6
hook_leave:
	.cfi_startproc
	save %rax
	save %rdx
	/* Without the fence the counter is read before the work is done. A start needs none. */
	lfence
	rdtsc
	save %rcx
	save %rsi
	shl $32, %rdx
	or %rdx, %rax
	mov %rax, FRAME_END(%rdi)
	mov FRAME_QUICK_TALLY(%rdi), %rsi
	test %rsi, %rsi
	jz .Lleave_in_general
	cmp AREA(LEASE_END), %rax
	ja .Lleave_in_general
	mov AREA(TID_OFFSET), %rdx
	mov %fs:(%rdx), %edx
	cmp TALLY_TID(%rsi), %edx
	jne .Lleave_in_general

	mov FRAME_START(%rdi), %rdx
	cmp AREA(SINCE_TSC), %rdx
	jb .Lleave_in_general
	sub %rdx, %rax				/* the ticks */
	cmp $LONGEST_TICKS, %rax
	ja .Lleave_in_general
	cmp TALLY_MAX_TICKS(%rsi), %rax
	ja .Lleave_in_general
	mov FRAME_PREVIOUS_END(%rdi), %rcx
	test %rcx, %rcx
	jz .Lleave_in_general
	sub %rcx, %rdx
	or $1, %rdx
	bsr %rdx, %rdx				/* the gap's group */
	cmp $TALLY_GAPS, %edx
	jae .Lleave_in_general

	mov TALLY_USUAL(%rsi), %rcx
	shr $FRACTION_BITS, %rcx
	cmp %rcx, %rax
	ja .Labove_usual
	sub %rcx, TALLY_USUAL(%rsi)
.Lcount:
	shl $4, %edx
	add %rsi, %rdx
	incl TALLY_GAP_CALLS(%rdx)
	add %rax, TALLY_GAP_TICKS(%rdx)
	mov %eax, %ecx
	shr $STEP_BITS, %ecx
	or $1, %ecx
	bsr %ecx, %ecx
	shr %cl, %eax
	shl $STEP_BITS, %ecx
	add %ecx, %eax				/* the bucket */
	incl TALLY_DURATIONS(%rsi, %rax, 4)
	mov FRAME_END(%rdi), %rax
	mov %rax, TALLY_LAST_END(%rsi)
	.cfi_remember_state
	restore_on_leaving
	ret
	.cfi_restore_state

.Labove_usual:
	add %rcx, %rcx
	add TALLY_MARGIN_TICKS(%rsi), %rcx
	cmp %rcx, %rax
	ja .Lleave_in_general
	mov TALLY_USUAL(%rsi), %rcx
	shr $RISE_BITS, %rcx
	add %rcx, TALLY_USUAL(%rsi)
	jmp .Lcount

.Lleave_in_general:
	restore_on_leaving
	jmp whystall_leave
	.cfi_endproc
	.size hook_leave, . - hook_leave

	.section .note.GNU-stack, "", @progbits
