/*
 * What a command on a host sends back: a recording's chunks, with marks between them. A mark is an
 * empty chunk of a kind that no file has.
 */
#pragma once

#include "recording/in_memory.h"

enum stream_mark {
	MARK_STARTED =
		0x8000, /* the target is found or launched, so the records are worth keeping */
	MARK_FLUSHED,	/* the chunks before it are to be written now */
	MARK_WINDOW,	/* for `top`: judge this range of the chunks since the last mark */
};

int stream_mark(int fd, enum stream_mark mark, struct time_range range, struct error *err);

/* As record_in_memory(), for a command that only describes. */
int stream_records(int fd, record_maker *make, void *context, struct error *err);
