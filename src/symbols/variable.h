/* What a running process keeps at an address. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* "counters+0x8", or failing a symbol the mapping: "[heap]". Dear. The caller frees it. */
char *variable_name(pid_t pid, uint64_t address);
