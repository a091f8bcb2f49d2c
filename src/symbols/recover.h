/* Finding a frame by reading the target's code, where registers and unwind data do not suffice. */
#pragma once

#include "symbols/cursor.h"

/* Removes what pointer authentication has put in a return address. */
static inline uint64_t return_address_bits(uint64_t address)
{
#if defined(__aarch64__)
	/* xpaclri, which does nothing on processors that sign nothing. */
	register uint64_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
#else
	return address;
#endif
}

/* Sets the register on which the rule bases the frame of the function at the address. */
bool recover_frame_base(struct space *space, struct cursor *cursor, const struct rule *rule,
			uint64_t address);

/* Whether the function at the address has evidently put nothing on the stack since its call. */
bool recover_is_leaf(struct space *space, struct cursor *cursor, uint64_t address);
