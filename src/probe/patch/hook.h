/*
 * What a hook and the stub that it calls agree on. Needs no libc.
 *
 * A stub links hook_entry.S, names hook_entry as its ELF entry point, starts its data with a
 * struct hook_shared, and defines hook_enter() and hook_leave(). While the lease runs, a hooked
 * call goes
 *
 *   hook_enter(call);  the function;  hook_leave(call);
 *
 * with *call in the hook's own frame (hook_entry.S says how a stub can cut that short).
 * A call that ends in an exception or a longjmp never leaves.
 * One may also leave on another thread, in a forked child, after the lease has ended, or under a
 * later whystall that numbers its sites differently. Signal handlers can nest hooks anywhere.
 */
#pragma once

#include "symbols/hook_mark.h"

#define HOOK_SITES_MAX 16384
#define HOOK_BLOCKS_MAX 64
#define HOOK_SCRATCH_WORDS 21

#ifndef __ASSEMBLER__

#include <stdint.h>

struct hook_shared {
	/*
	 * By site number, for call sites only. Once the stub sets one, that site goes straight to
	 * its callee, for about a nanosecond. Hooking a site clears it.
	 */
	uint8_t bypass[HOOK_SITES_MAX];
	uint64_t blocks[HOOK_BLOCKS_MAX]; /* the patcher's */
};

/* hook_entry is jumped to with one of these in r11, and r11's own value at -72(%rsp). */
struct hook_site {
	uint64_t entry;	 /* the address of hook_entry */
	uint64_t target; /* what to call */
	uint64_t host;	 /* where to call it from; 0 for the stub, which no exception can pass */
	uint32_t number;
	uint16_t stack_bytes; /* of arguments to carry over; a multiple of 8 */
	uint16_t is_guess;    /* fewer than that may be mapped */
};

struct hook_call {
	uint64_t scratch[HOOK_SCRATCH_WORDS]; /* the stub's; not cleared */
	uint64_t arguments[6];		      /* rdi, rsi, rdx, rcx, r8 and r9 on entry */
	uint64_t site;			      /* its number, below HOOK_SITES_MAX */

	/* The hook's own. */
	uint64_t descriptor, host, r11, resume, target;
	uint64_t rbx, r12, r13, r14, r15;

	uint64_t frame_pointer; /* the caller's rbp */
	uint64_t return_address;
};

/*
 * The hook saves no register for these two: the attribute has the compiler save just those that
 * they use. So inline the usual path, and give the attribute to whatever they call out of line,
 * or every register is saved on every call. Compile with -mgeneral-regs-only.
 */
#ifdef __x86_64__
#define HOOK_HANDLER __attribute__((no_caller_saved_registers, target("general-regs-only")))

HOOK_HANDLER void hook_enter(struct hook_call *call);
HOOK_HANDLER void hook_leave(struct hook_call *call);
#endif

/* Where the call returns to in the program, past the hooks of functions that tail-called it. */
static inline __attribute__((always_inline)) uint64_t hook_caller(const struct hook_call *call)
{
	while (call->return_address == call->host + HOOK_HOST_CALL_BYTES)
		call = (const struct hook_call *)(call->frame_pointer + 2 * sizeof(uint64_t)) - 1;
	return call->return_address;
}

#endif
