/*
 * The copy does what the original would have done, so moving a thread there is harmless even if we
 * die before the patch is written. No return address can point into a patch (plan_function.c).
 */
#include "probe/patch/evacuate.h"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <ucontext.h>

#include "symbols/sorted.h"

#define USER_CODE_SEGMENT_64 0x33
#define SCANNED_WORDS 8192 /* of a stack, for the frames of signal handlers */
#define MAX_STACKS 4	   /* that a thread's nested handlers are followed over */

/* Returns where to go on, which is where it is unless that has to change. */
static uint64_t divert(const detour_list *detours, uint64_t address)
{
	const struct detour *detour = array_floor(detours, address);

	if (!detour || detour->from != address)
		return address;
	if (!detour->to)
		*detour->is_occupied = true;
	return detour->to ?: address;
}

/* The kernel saves rsp, rip, the flags and then cs, gs, fs and ss in one word. */
static bool is_signal_context(const uint64_t *rip)
{
	return (rip[REG_CSGSFS - REG_RIP] & UINT64_C(0xffffffffffff)) == USER_CODE_SEGMENT_64 &&
	       rip[REG_EFL - REG_RIP] >> 22 == 0 && (rip[REG_EFL - REG_RIP] & 0x202) == 0x202;
}

/* Returns the stack that the outermost handler here interrupted, if that is another. */
static uint64_t scan_stack(const struct memory *memory, const detour_list *detours, uint64_t start)
{
	uint64_t words[SCANNED_WORDS];
	struct iovec local = { words, sizeof(words) };
	struct iovec remote = { (void *)start, sizeof(words) };
	ssize_t count = process_vm_readv(memory->pid, &local, 1, &remote, 1, 0) / 8;
	uint64_t other = 0;

	for (ssize_t i = 1; i + REG_CSGSFS - REG_RIP < count; i++) {
		if (!is_signal_context(&words[i]))
			continue;
		uint64_t to = divert(detours, words[i]);
		uint64_t interrupted = words[i + REG_RSP - REG_RIP];
		if (to != words[i])
			memory_write_word(memory, start + i * sizeof(to), to);
		if (!other && interrupted - start >= count * sizeof(to))
			other = interrupted;
	}
	return other;
}

void evacuate(const struct pause *pause, detour_list *detours)
{
	struct user_regs_struct regs;

	array_sort(detours, compare_addresses);
	for (size_t i = 0; detours->count && i < pause->count; i++) {
		if (ptrace(PTRACE_GETREGS, pause->tids[i], NULL, &regs) < 0)
			continue;
		uint64_t to = divert(detours, regs.rip);
		if (to != regs.rip) {
			regs.rip = to;
			ptrace(PTRACE_SETREGS, pause->tids[i], NULL, &regs);
		}
		uint64_t stack = regs.rsp;
		for (int hops = 0; stack && hops < MAX_STACKS; hops++)
			stack = scan_stack(pause->memory, detours, stack & -sizeof(uint64_t));
	}
}
