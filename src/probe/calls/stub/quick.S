/*
 * The hook, with shortcuts for the usual call: its tally is in the first slot searched, its marker
 * is set, and it is neither slow nor a new maximum. They do what tally.h does, but by hand, because
 * reading the TSC twice takes most of the time allowed and a compiler spends the rest on saving
 * registers. Before writing to the tally, they hand any other call to timing.c.
 */
#include "probe/calls/stub/offsets.h"
#include "probe/patch/hook_frame.h"

#define AREA(offset) __ehdr_start + offset(%rip)
#define FRAME(offset) CALL + offset(%rbp)
#define TALLY_TID (TALLY_KEY + NUMBER_BITS / 8)
#define LONGEST_TICKS 0x7fffffff

.macro restore_on_entry
	mov %r11, %rax
	mov ARGUMENTS + 16(%rbp), %rdx
.endm

.macro restore_on_leaving
	pop %rsi
	pop %rcx
	pop %rdx
	pop %rax
.endm

.macro enter_shortcut
	mov %rax, %r11
	mov %es, %eax
	cmp AREA(QUICK_SELECTOR), %eax
	jne .Lenter_in_general

	mov AREA(TID_OFFSET), %rax
	mov %fs:(%rax), %eax
	imul $SLOT_STRIDE, %edi, %edx
	add %eax, %edx
	and $SLOT_COUNT - 1, %edx
	shl $NUMBER_BITS, %rax
	or %rdi, %rax				/* the key */
	lea AREA(TALLIES), %rdi
	movzwl SLOTS - TALLIES(%rdi, %rdx, 8), %edx
	imul $TALLY_BYTES, %edx, %edx
	add %rdx, %rdi				/* the tally */
	cmp TALLY_KEY(%rdi), %rax
	jne .Lenter_in_general

	rdtsc
	shl $32, %rdx
	or %rdx, %rax
	mov %rax, FRAME(FRAME_START)
	mov %rax, TALLY_LAST_START(%rdi)
	mov %rdi, FRAME(FRAME_QUICK_TALLY)
	mov $1, %eax
	xadd %rax, TALLY_BEGUN(%rdi)
	mov %rax, FRAME(FRAME_INDEX)
	mov TALLY_LAST_END(%rdi), %rax
	mov %rax, FRAME(FRAME_PREVIOUS_END)
	restore_on_entry
.endm

.macro leave_shortcut
	/* Without the fence the counter is read before the work is done. A start needs none. */
	lfence
	push %rax
	push %rdx
	rdtsc
	push %rcx
	push %rsi
	shl $32, %rdx
	or %rdx, %rax
	mov %rax, FRAME(FRAME_END)
	mov FRAME(FRAME_QUICK_TALLY), %rsi
	test %rsi, %rsi
	jz .Lleave_in_general
	cmp AREA(LEASE_END), %rax
	ja .Lleave_in_general
	mov AREA(TID_OFFSET), %rdx
	mov %fs:(%rdx), %edx
	cmp TALLY_TID(%rsi), %edx
	jne .Lleave_in_general

	mov FRAME(FRAME_START), %rdx
	cmp AREA(SINCE_TSC), %rdx
	jb .Lleave_in_general
	sub %rdx, %rax				/* the ticks */
	cmp $LONGEST_TICKS, %rax
	ja .Lleave_in_general
	cmp TALLY_MAX_TICKS(%rsi), %rax
	ja .Lleave_in_general
	mov FRAME(FRAME_PREVIOUS_END), %rcx
	test %rcx, %rcx
	jz .Lleave_in_general
	sub %rcx, %rdx
	bsr %rdx, %rdx				/* the gap's group; bsr leaves a 0 as it is */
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
	bsr %ecx, %ecx
	shr %cl, %eax
	shl $STEP_BITS, %ecx
	add %ecx, %eax				/* the bucket */
	incl TALLY_DURATIONS(%rsi, %rax, 4)
	mov FRAME(FRAME_END), %rax
	mov %rax, TALLY_LAST_END(%rsi)
	restore_on_leaving
.endm

.macro rest_of_shortcuts
.Labove_usual:
	add %rcx, %rcx
	add TALLY_MARGIN_TICKS(%rsi), %rcx
	cmp %rcx, %rax
	ja .Lleave_in_general
	mov TALLY_USUAL(%rsi), %rcx
	shr $RISE_BITS, %rcx
	add %rcx, TALLY_USUAL(%rsi)
	jmp .Lcount

.Lenter_in_general:
	restore_on_entry
	jmp .Lenter_by_handler

.Lleave_in_general:
	restore_on_leaving
	jmp .Lleave_by_handler
.endm

#define HOOK_HAS_SHORTCUTS
#include "probe/patch/hook_entry.S"
