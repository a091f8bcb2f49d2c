/* Watches a recording's newest chunks for a reason to save it, by the figures of their report. */
#pragma once

#include "live/keep/options.h"
#include "recording/chunk.h"

#define TRIGGER_SIGNAL "signal"

struct trigger {
	const char *kind; /* that, "drops" or "call"; NULL if there is none */
	char detail[256];
};

/* Chunks. */
struct watched_host {
	uint32_t segment;
	byte_buffer descriptions; /* of that segment */
	byte_buffer events;	  /* since the last look */
};

/* Zeroed, it has seen nothing. */
struct triggers {
	ARRAY(struct watched_host) hosts;
	double earlier_drops; /* at the last look */
	unsigned looks;
	bool sees_drops, sees_calls;
};

void triggers_take(struct triggers *triggers, const struct chunk_header *header, const void *chunk);

/* Judges what it has taken since the last look, which should be half a second ago. */
struct trigger triggers_look(struct triggers *triggers, const struct keep_options *options);

void triggers_free(struct triggers *triggers);
