/*
 * What stands in for the drivers' burst functions. A burst function is not told its port, so each
 * side has a copy of its own.
 *
 * Every instruction here is paid on every call, so these do only what calls.c would do for the
 * usual call, and jump there with the side as a fourth argument for any other. Written in C they
 * cost half as much again. The lease is not looked at: a poll goes to calls.c whenever the clock is
 * due, every 256th Tx call does, and so does any call in a forked child, which has a new thread id.
 * Nor does an empty poll look for callbacks that the program has just added: they have no packet to
 * see, and wait for the clock.
 */
#include "probe/dpdk/stub/offsets.h"

	/* Leaves the side in rcx, the thread's id in eax, and a likely counter in r9. */
	.macro guess_counter
	lea __ehdr_start + .Lside(%rip), %rcx
	imul $CACHE_MULTIPLIER, %edi, %eax
	shr $32 - CACHE_BITS, %eax
	mov SIDE_CACHE(%rcx, %rax, 8), %r9
	mov SIDE_TID_OFFSET(%rcx), %eax
	mov %fs:(%rax), %eax
	.endm

	/* Is it this queue's counter? Leaves the queue in r10. */
	.macro check_queue
	mov COUNTER_QUEUE(%r9), %r10
	cmp QUEUE_DRIVER_QUEUE(%r10), %rdi
	jne 9f
	.endm

	/* Is our callback alone on the list of the queue in r10? */
	.macro check_list
	mov COUNTER_LIST(%r9), %r8
	cmp (%r8), %r10
	jne 8f
	cmpq $0, QUEUE_NEXT(%r10)
	jne 8f
7:
	.endm

	/* Company on the list matters only while the lists are quiet. */
	.macro unless_lists_are_quiet_go_on
8:	lea __ehdr_start + .Lside(%rip), %rcx
	mov SIDE_FAST_LISTS(%rcx), %r8
	lea SIDE_QUIET_LISTS(%rcx), %r10
	cmp (%r8), %r10
	jne 7b
	.endm

	.macro leave_the_rest_to function
9:	jmp \function
	.set .Lside, .Lside + SIDE_BYTES
	.balign ENTRY_BYTES
	.endm

	.macro save register
	push \register
	.cfi_adjust_cfa_offset 8
	.endm

	.macro restore register
	pop \register
	.cfi_adjust_cfa_offset -8
	.endm

	/* Into the bucket in rdx, and returns. */
	.macro count_poll
	mov COUNTER_CLOCK(%r9), %rcx
	addq $1, BUCKET_POLLS(%rdx)
	mov BUCKET_USUAL_CYCLES(%rdx), %esi
	sub %rsi, CLOCK_COUNTDOWN(%rcx)
	js 1f
	ret
1:	mov %rdx, CLOCK_LAST_POLL(%rcx)
	movl $0, CLOCK_PASS(%rcx)
	ret
	.endm

	.macro rx_entry
	guess_counter
	mov COUNTER_CLOCK(%r9), %r8
	cmp CLOCK_PASS(%r8), %eax
	jne 9f
	cmp COUNTER_USUAL_BURST(%r9), %dx
	ja 9f
	check_queue
	save %r9
	call *SIDE_DRIVER(%rcx)
	restore %r9
	mov COUNTER_BUCKETS(%r9), %rdx
	test %ax, %ax
	jnz 2f
	count_poll
	/* Rx callbacks run after the driver, so a new one can still be shown these packets. */
2:	imul $BUCKET_BYTES, %eax, %esi
	movzwl %si, %esi /* whatever the driver returned, this stays within the spare buckets */
	add %rsi, %rdx
	mov COUNTER_QUEUE(%r9), %r10
	check_list
	count_poll
	unless_lists_are_quiet_go_on
	mov %r9, %rdi
	movzwl %ax, %esi
	mov %rcx, %rdx
	jmp whystall_rx_in_company
	leave_the_rest_to whystall_rx_burst
	.endm

	.macro tx_entry
	guess_counter
	cmp COUNTER_TX_PASS(%r9), %eax
	jne 9f
	cmpb $0, COUNTER_TX_CALLS(%r9)
	je 9f
	check_queue
	check_list
	movzwl %dx, %edx
	save %r9
	save %rdx
	save %rsi
	call *SIDE_DRIVER(%rcx)
	restore %rsi
	restore %rdx
	restore %rdi
	cmp %ax, %dx
	ja 1f
	add %rdx, COUNTER_OFFERED(%rdi)
	addq $1, COUNTER_TX_CALLS(%rdi)
	ret
1:	movzwl %ax, %ecx
	jmp whystall_count_tx
	unless_lists_are_quiet_go_on
	leave_the_rest_to whystall_tx_burst
	.endm

	.text
	.hidden __ehdr_start

	/* struct dpdk_entries */
	.globl dpdk_entries
	.balign 4
dpdk_entries:
	.long whystall_rx_callback - dpdk_entries
	.long whystall_tx_callback - dpdk_entries
	.long whystall_count_calls - dpdk_entries
	.long whystall_event_entries - dpdk_entries

	.balign ENTRY_BYTES
	.type whystall_count_calls, @function
whystall_count_calls:
	.cfi_startproc
	.set .Lside, FIRST_SIDE
	.rept PORTS
	rx_entry
	tx_entry
	.endr
	.cfi_endproc
	.size whystall_count_calls, . - whystall_count_calls

	.section .note.GNU-stack, "", @progbits
