#include "collect/calls/uprobes/crew.h"

#include <errno.h>

#include "collect/proc.h"

#define LARGEST_RING_BYTES ((size_t)8 << 20)
#define SMALLEST_RING_BYTES ((size_t)256 << 10)
#define GENEROUS_TOTAL_BYTES ((size_t)32 << 20)

struct member {
	struct probed_thread thread;
	size_t plans_tried;
	uint64_t collected_losses;
};

/* The first few threads get room for tens of milliseconds of calls back to back. */
static size_t next_ring_bytes(const struct crew *crew)
{
	size_t bytes = LARGEST_RING_BYTES;

	while (bytes > SMALLEST_RING_BYTES && crew->ring_bytes + 4 * bytes > GENEROUS_TOTAL_BYTES)
		bytes /= 2;
	return bytes;
}

static bool has_room(struct crew *crew, const struct uprobe_plan *plan, size_t closing)
{
	if (crew->events + closing + uprobe_plan_events(plan) <= CREW_MAX_EVENTS)
		return true;
	error_set(&crew->failure, ENOSPC,
		  "there is room for %d uprobes at once, and each thread needs two or more for "
		  "each function",
		  CREW_MAX_EVENTS);
	error_remedy(&crew->failure, "time fewer functions, or mark them with whystall.h");
	return false;
}

static struct member *enrol(struct crew *crew, pid_t tid)
{
	struct member *member = table_get(&crew->members, &tid, sizeof(tid), sizeof(*member));

	member->thread = (struct probed_thread){
		.tid = tid,
		.ring_bytes = next_ring_bytes(crew),
		.keeps_arguments = crew->keeps_arguments,
		.pairing = { .board = crew->board, .tid = tid },
	};
	crew->ring_bytes += member->thread.ring_bytes;
	crew->late_threads += crew->has_started;
	return member;
}

static bool is_running(const struct crew *crew, pid_t tid)
{
	struct proc_stat stat;

	return proc_stat(crew->pid, tid, &stat) == 0 && stat.state == 'R';
}

static void equip(struct crew *crew, pid_t tid, bool only_if_running, size_t closing)
{
	struct member *member = table_find(&crew->members, &tid, sizeof(tid));
	struct error why;

	for (size_t next = member ? member->plans_tried : 0; next < crew->plans.count; next++) {
		const struct uprobe_plan *plan = &crew->plans.items[next];

		if (!has_room(crew, plan, closing) || (only_if_running && !is_running(crew, tid)))
			return;
		member = member ?: enrol(crew, tid);
		member->plans_tried++;
		crew->events -= member->thread.probes.count;

		int rc = probed_thread_add(&member->thread, plan, &why);

		crew->events += member->thread.probes.count;
		if (rc < 0 && rc != -ESRCH)
			crew->failure = why;
	}
}

static void collect(struct crew *crew, struct member *member)
{
	crew->lost_records += member->thread.lost_records - member->collected_losses;
	member->collected_losses = member->thread.lost_records;
	crew->was_too_deep |= member->thread.pairing.was_too_deep;
}

static void release(struct crew *crew, struct member *member, fd_list *to_close)
{
	crew->events -= member->thread.probes.count;
	crew->ring_bytes -= member->thread.ring_bytes;
	probed_thread_finish(&member->thread, to_close);
	collect(crew, member);
	table_remove(&crew->members, member);
}

size_t crew_update(struct crew *crew)
{
	size_t closing = closer_pending(crew->closer);
	pid_list tids = { 0 };

	proc_threads(crew->pid, &tids);
	array_each(tid, &tids)
		equip(crew, *tid, true, closing);
	array_each(tid, &tids)
		equip(crew, *tid, false, closing);
	crew->has_started = true;

	size_t count = tids.count;

	array_free(&tids);
	return count;
}

/* A leader that has ended stays listed until its process does, and must not be taken for new. */
static bool can_go(const struct crew *crew, const struct probed_thread *thread)
{
	return thread->tid != crew->pid && probed_thread_has_ended(thread);
}

void crew_read(struct crew *crew)
{
	fd_list to_close = { 0 };

	table_each(struct member, member, &crew->members) {
		probed_thread_read(&member->thread);
		collect(crew, member);
		if (can_go(crew, &member->thread))
			release(crew, member, &to_close);
	}
	closer_start(crew->closer, &to_close);
}

void crew_dismiss(struct crew *crew)
{
	fd_list to_close = { 0 };

	table_each(struct member, member, &crew->members)
		release(crew, member, &to_close);
	closer_start(crew->closer, &to_close);
	array_free(&crew->plans);
}
