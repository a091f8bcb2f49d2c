/*
 * How to tell the frame of one of whystall's hooks from that of the function whose unwind entry it
 * borrows: it keeps the address of the borrowed code. probe/patch/host.c explains.
 */
#pragma once

#define HOOK_HOST_SLOT (-72) /* from rbp */

/* That code is a call of this length, and then a jump. */
#define HOOK_HOST_CALL_BYTES 3

/*
 * Patches lead to slots, in anonymous blocks that start with the magic. A slot starts with code
 * that leaves the stack as a call left it; the rest runs inside the hook's frame.
 */
#define HOOK_BLOCK_BYTES (256 << 10)
#define HOOK_BLOCK_MAGIC 0x316b6f6f68796877
#define HOOK_SLOT_BYTES 192
#define HOOK_THUNK_BYTES 64
