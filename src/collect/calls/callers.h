/* From the return addresses of one process to the frames that made the calls. */
#pragma once

#include <sys/types.h>

#include "recording/stack.h"

struct callers;

/* Open it while the process lives. */
struct callers *callers_open(pid_t pid);

/* Lets the next unfamiliar address look for code that was loaded since. Ends earlier results. */
void callers_tick(struct callers *callers);

/* The calling function and whatever was inlined into it there. NULL for address 0. */
const struct stack *callers_at(struct callers *callers, uint64_t return_address);

void callers_close(struct callers *callers);
