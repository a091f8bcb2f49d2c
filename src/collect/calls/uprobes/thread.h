/*
 * One thread's uprobes, and the ring that they share.
 *
 * They cannot be inherited: the kernel would read the probed file's name again from the new
 * thread's memory, and fail the program's clone or fork. So each thread has its own.
 */
#pragma once

#include "base/array.h"
#include "collect/calls/uprobes/exits.h"
#include "collect/calls/uprobes/pairing.h"
#include "collect/perf/ring.h"

struct uprobe_plan {
	unsigned function; /* on the board */
	const char *path;
	uint64_t offset;
	struct exits exits;
};

static inline size_t uprobe_plan_events(const struct uprobe_plan *plan)
{
	return 1 + (plan->exits.count ?: 1);
}

struct uprobe {
	int fd;
	uint64_t event_id;
	unsigned function;
	enum hit_kind kind;
};

typedef ARRAY(int) fd_list;

struct probed_thread {
	pid_t tid;
	size_t ring_bytes;
	bool keeps_arguments;
	struct pairing pairing;
	uint64_t lost_records;
	ARRAY(struct uprobe) probes;

	/* Private. */
	struct perf_ring ring;
	uint64_t announced_losses;
};

/* Whether we may use uprobes at all. */
int uprobes_available(struct error *err);

/* After a failure none of the function's calls is counted. */
int probed_thread_add(struct probed_thread *thread, const struct uprobe_plan *plan,
		      struct error *err);

/* Posts the calls in the ring to the pairing's board. */
void probed_thread_read(struct probed_thread *thread);

bool probed_thread_has_ended(const struct probed_thread *thread);

/* Reads for the last time and frees. The probes are in place until the descriptors are closed. */
void probed_thread_finish(struct probed_thread *thread, fd_list *to_close);
