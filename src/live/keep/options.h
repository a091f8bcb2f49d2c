#pragma once

#include <stdint.h>

struct keep_options {
	uint64_t duration_ns; /* 0 keeps the whole run, and leaves the rest unused */
	uint64_t disk_bytes;  /* for the recording and its saves together */
	uint64_t drops;	      /* within a second, that make a save; 0 for never */
	uint64_t call_ns;     /* a call that takes this long makes one; 0 for never */
	void (*tell)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};
