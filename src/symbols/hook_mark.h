/*
 * How to tell the frame of one of whystall's hooks from that of the function whose unwind entry it
 * borrows: it keeps the address of the borrowed code. probe/patch/host.c explains.
 */
#pragma once

#define HOOK_HOST_SLOT (-72) /* from rbp */

/* That code is a call of this length, and then a jump. */
#define HOOK_HOST_CALL_BYTES 3
