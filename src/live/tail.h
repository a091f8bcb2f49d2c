/* The last seconds of a recording in progress. What is older is thrown away. */
#pragma once

#include "recording/reader.h"
#include "recording/wire.h"
#include "recording/writer.h"

/* Whole segments, and so readable without those before. */
struct slice {
	uint64_t cut_ns;
	byte_buffer chunks;
};

struct tail {
	int fd; /* shares its offset with the writer's */
	ARRAY(struct slice) slices;
};

/*
 * Empties the writer's file into the tail, and gives a recording that ends now and has everything
 * since from_ns, which may only rise. For the thread that flushes.
 */
int tail_read(struct tail *tail, struct writer *writer, uint64_t from_ns, struct reader **out,
	      struct error *err);

void tail_free(struct tail *tail);
