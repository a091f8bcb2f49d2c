/*
 * What stands in for the event devices' dequeue functions. These are not told their device, so each
 * has a pair of entries that pass its side to events.c as one more argument.
 */
#include "probe/dpdk/stub/offsets.h"

	.text
	.hidden __ehdr_start

	.globl whystall_event_entries
	.hidden whystall_event_entries
	.balign EVENT_ENTRY_BYTES
	.type whystall_event_entries, @function
whystall_event_entries:
	.cfi_startproc
	.set .Lside, FIRST_SIDE + 2 * PORTS * SIDE_BYTES
	.rept EVENT_DEVICES
	lea __ehdr_start + .Lside(%rip), %r8
	jmp whystall_dequeue_burst
	.balign EVENT_ENTRY_BYTES
	lea __ehdr_start + .Lside(%rip), %rcx
	jmp whystall_dequeue_one
	.balign EVENT_ENTRY_BYTES
	.set .Lside, .Lside + 2 * SIDE_BYTES
	.endr
	.cfi_endproc
	.size whystall_event_entries, . - whystall_event_entries

	.section .note.GNU-stack, "", @progbits
