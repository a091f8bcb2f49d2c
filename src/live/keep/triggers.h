/* Watches a recording's newest chunks for a reason to save it, by the figures of their report. */
#pragma once

#include "live/keep/options.h"
#include "recording/wire.h"

#define TRIGGER_SIGNAL "signal"

struct trigger {
	const char *kind; /* that, "drops" or "call"; NULL if there is none */
	char detail[256];
};

struct described_host {
	uint32_t segment;
	byte_buffer chunks;
};

/* Zeroed, it has seen nothing. */
struct triggers {
	ARRAY(struct described_host) hosts;
	byte_buffer events;   /* scratch */
	double earlier_drops; /* at the last look */
	unsigned looks;
	bool sees_drops, sees_calls;
};

/* Takes the chunks of each flush. */
struct trigger triggers_look(struct triggers *triggers, const struct keep_options *options,
			     const uint8_t *chunks, size_t size);

void triggers_free(struct triggers *triggers);
