/* For assembly: places in the hook's frame, from rbp. hook.h has the same as a struct. */
#pragma once

#include "probe/patch/hook.h"

#define SAVED_R15 -8
#define SAVED_R14 -16
#define SAVED_R13 -24
#define SAVED_R12 -32
#define SAVED_RBX -40
#define TARGET -48
#define RESUME -56
#define SAVED_R11 -64
#define HOST HOOK_HOST_SLOT
#define DESCRIPTOR -80
#define SITE -88
#define ARGUMENTS -136
#define CALL (ARGUMENTS - 8 * HOOK_SCRATCH_WORDS)
#define CALLERS_ARGUMENTS 16
