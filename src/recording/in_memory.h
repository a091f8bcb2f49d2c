/* A recording that is made only to be read at once, and never reaches a disk. */
#pragma once

#include "recording/reader.h"
#include "recording/wire.h"
#include "recording/writer.h"

typedef int record_maker(void *context, struct writer *writer, struct error *err);

/* Writes a whole recording to fd, and leaves that open. */
int record_into(int fd, record_maker *make, void *context, struct error *err);

/* Gives a reader of all that make() put. name is for messages. */
int record_in_memory(struct reader **out, const char *name, record_maker *make, void *context,
		     struct error *err);

/* The same from whole chunks that are already made. */
int chunks_in_memory(struct reader **out, const char *name, const byte_buffer *chunks,
		     struct error *err);
