/* Copying the newest segments of a recording, which may still be growing, into a new one. */
#pragma once

#include "recording/index.h"
#include "recording/record.h"

struct excerpt {
	struct chunk_index index; /* of the chunks to copy */
	uint64_t from_ns;	  /* from when they hold everything */
	uint64_t bytes;
	off_t source_bytes; /* how much of the source was considered */
};

/*
 * Chooses the segments with events since from_ns, or as many of the newest as fit. Each host's last
 * is always among them, so what is later appended to the source can be appended to the copy.
 */
int excerpt_plan(struct excerpt *excerpt, int fd, uint64_t from_ns, uint64_t most_bytes,
		 struct error *err);

/* With an end_ns of 0, the copy ends as its source does. */
int excerpt_write(const struct excerpt *excerpt, int from_fd, int to_fd,
		  const struct excerpt_record *about, uint64_t end_ns, struct error *err);

/* Appends what the source, which is now this long, has gained since the plan. */
int excerpt_catch_up(const struct excerpt *excerpt, int from_fd, int to_fd, off_t source_bytes,
		     struct error *err);

void excerpt_free(struct excerpt *excerpt);
