/*
 * Turns what a host streams back into part of a recording here. The records are read and written
 * anew, so that they get the host's number and the names that only this machine knows.
 */
#pragma once

#include "recording/wire.h"
#include "remote/names.h"
#include "remote/stream.h"

/* Zeroed but for its namer's shelf, it is ready for a writer. */
struct relay {
	struct namer namer;
	struct writer *writer;
	uint64_t start_ns; /* of the run, on the host's clock; 0 until known */

	/* Private. */
	byte_buffer pending;
	struct reader *reader; /* of the present segment */
	uint32_t segment;
};

void relay_put(struct relay *relay, struct wire bytes);

#define RELAY_WANTS_MORE 0

/* Gives the writer whole chunks up to a mark. Returns the mark, RELAY_WANTS_MORE or an error. */
int relay_advance(struct relay *relay, struct time_range *marked, struct error *err);

/* Closes the writer. With a new one it can go on. */
int relay_close(struct relay *relay, struct error *err);

void relay_free(struct relay *relay);
