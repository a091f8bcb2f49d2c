/* An excerpt being written beside its recording, by a thread of its own since disks can be slow. */
#pragma once

#include <pthread.h>

#include "live/keep/triggers.h"
#include "live/output.h"
#include "recording/excerpt.h"

struct copy_order {
	struct excerpt_request request;

	/* For a save. */
	struct trigger trigger;
	uint64_t trigger_ns;
	uint64_t room_bytes; /* if it needs more, it fails with EDQUOT and writes nothing */
};

struct copy {
	struct copy_order order;
	struct excerpt excerpt;
	struct output part; /* under a passing name */

	/* Private. */
	const struct output *source;
	pthread_t thread;
	bool has_thread;
	_Atomic bool is_done;
	int rc;
	struct error err;
};

/* The source must keep its descriptor and name until copy_wait(). */
struct copy *copy_start(const struct output *source, const struct copy_order *order);

int copy_wait(struct copy *copy, struct error *err);

/* Removes the part, unless it has been given its name and taken. */
void copy_free(struct copy *copy);
