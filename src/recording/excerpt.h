/* Copying the newest segments of a recording, which may still be growing, into a new one. */
#pragma once

#include "recording/index.h"
#include "recording/record.h"

/* How far each host's clock is ahead of ours, on which the times below are. */
struct host_clocks {
	size_t count;
	int64_t ahead_ns[MOST_HOSTS];
};

struct excerpt_request {
	off_t source_bytes; /* whole chunks; the source may have more by now */
	struct host_clocks clocks;
	uint64_t from_ns;
	uint64_t end_ns; /* 0 to end as the source does */
	uint64_t most_bytes;
};

struct excerpt {
	struct excerpt_request request;
	ARRAY(struct indexed_chunk) chunks;
	uint64_t from_ns; /* from when they hold everything */
	uint64_t bytes;
	uint64_t last_ns[MOST_HOSTS]; /* of each host's events, on its own clock */
};

/* More than the records that an excerpt adds take, with the rest of a disk block. */
static inline uint64_t excerpt_margin_bytes(const struct host_clocks *clocks)
{
	return 4096 + 1024 * clocks->count;
}

/*
 * Chooses the segments with events since from_ns, or as many of the newest as fit. Each host's last
 * is always among them, so what is later appended to the source can be appended to the copy.
 */
int excerpt_plan(struct excerpt *excerpt, int fd, const struct excerpt_request *request,
		 struct error *err);

int excerpt_write(const struct excerpt *excerpt, int from_fd, int to_fd,
		  const struct excerpt_record *about, struct error *err);

/* Appends what the source, which is now this long, has gained since the plan. */
int excerpt_catch_up(const struct excerpt *excerpt, int from_fd, int to_fd, off_t source_bytes,
		     struct error *err);

void excerpt_free(struct excerpt *excerpt);

/* A time on a clock that is so far ahead; none is before 0. */
static inline uint64_t time_shifted(uint64_t time_ns, int64_t ahead_ns)
{
	return ahead_ns < 0 && time_ns < -(uint64_t)ahead_ns ? 0 : time_ns + ahead_ns;
}
