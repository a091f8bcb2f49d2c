/* Finding a sleeping thread's frame pointer, which the kernel does not show. */
#pragma once

#include <sys/types.h>

#include "collect/sampler/stacks.h"

/*
 * For calls whose unwinding failed with these registers. If that was for want of the frame
 * pointer, and it can be proved where that points, the calls are completed.
 */
void frame_pointer_recover(struct stacks *stacks, pid_t tid, const struct registers *registers,
			   const struct stack_copy *stack, struct user_calls *calls);
