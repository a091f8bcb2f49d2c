/*
 * The stub's struct dpdk_entries. A burst function is not told its port, so each side has an entry
 * that adds the side as a fourth argument.
 */
#include "probe/dpdk/stub/stub.h"

/* Never called: only inside a function can assembly be given constants from C. */
static __attribute__((used)) void define_entries(void)
{
	__asm__(".pushsection .text.entries, \"ax\"\n"
		".globl dpdk_entries\n"
		".hidden __ehdr_start\n"
		".balign 4\n"
		"dpdk_entries:\n"
		"	.long whystall_rx_callback - dpdk_entries\n"
		"	.long whystall_tx_callback - dpdk_entries\n"
		"	.long whystall_burst_entry - dpdk_entries\n"
		".balign %c[entry_bytes]\n"
		".type whystall_burst_entry, @function\n"
		"whystall_burst_entry:\n"
		"	.cfi_startproc\n"
		"	.set .Lside, %c[first_side]\n"
		"	.rept %c[ports]\n"
		"	.irp function, whystall_rx_burst, whystall_tx_burst\n"
		"	lea __ehdr_start + .Lside(%%rip), %%rcx\n"
		"	jmp \\function\n"
		"	.balign %c[entry_bytes]\n"
		"	.set .Lside, .Lside + %c[side_bytes]\n"
		"	.endr\n"
		"	.endr\n"
		"	.cfi_endproc\n"
		".size whystall_burst_entry, . - whystall_burst_entry\n"
		".popsection"
		:
		: [ports] "i"(DPDK_PORTS), [entry_bytes] "i"(DPDK_BURST_ENTRY_BYTES),
		  [first_side] "i"(AREA_DATA_OFFSET + offsetof(struct dpdk_shared, sides)),
		  [side_bytes] "i"(sizeof(struct dpdk_side)));
}
