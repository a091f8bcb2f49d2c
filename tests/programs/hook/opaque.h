#pragma once

/* Keeps the compiler from inlining or cloning a function, or drawing on what it does. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif
