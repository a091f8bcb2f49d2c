/*
 * The lines of perf script. -F chooses the fields, but their order and widths are fixed:
 *
 *     comm pid/tid [cpu] time: period event: ip symbol+offset (module)
 *
 * With call stacks the part from ip on is left out, and each frame follows on a line of its own.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A part of a line. */
struct excerpt {
	const char *text;
	size_t length;
};

struct script_frame {
	uint64_t ip;
	uint64_t offset; /* from the symbol */
	struct excerpt symbol, module;
	bool inlined;
	bool is_padded; /* to the width that perf gives an address */
};

struct script_head {
	struct excerpt comm, event;
	uint64_t time_ns, period; /* 0 if absent */
	uint32_t pid, tid, cpu;
	bool has_tid;
	bool is_certain; /* it has a time or an event, which nothing else would */
	const char *rest;
};

/* Makes what it can of any text. */
struct script_head script_head_parse(const char *text);

/* Text that starts with an address. */
bool script_frame_parse(const char *text, struct script_frame *frame);

/* The frame on a sample's own line, past whatever a tracepoint or a data address put before it. */
bool script_frame_find(const struct script_head *head, struct script_frame *frame);
