/*
 * Nobody waits on these rings: waking a reader takes an interrupt on the CPU that filled the ring,
 * which is the target's, and would make slow calls of its own. The source comes by the clock.
 */
#include "collect/kernel/taps.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/kernel/sample.h"
#include "collect/perf/decode.h"

#define LEAST_RING_BYTES ((size_t)16 * 1024)
/* With less room than this, the longest record (a mapping's, with its path) would not fit. */
#define FULL_BYTES 4608

static int map_ring(struct tap *tap, size_t bytes, struct error *err)
{
	int rc;

	while ((rc = perf_ring_map(&tap->ring, tap->fds.items[0], bytes, err)) == -EPERM &&
	       bytes > LEAST_RING_BYTES)
		bytes /= 2;
	return rc;
}

static int add_member(struct taps *taps, struct tap *tap, const attr_list *attrs, size_t member,
		      struct tap_place place, struct error *err)
{
	struct perf_event_attr attr = attrs->items[member];
	int leader = member ? tap->fds.items[0] : -1;
	uint64_t id = 0;

	attr.inherit = place.cpu != PERF_ANY_CPU;
	if (!member) {
		attr.disabled = 1;
		attr.enable_on_exec = place.start_at_exec;
		attr.watermark = 1;
		attr.wakeup_watermark = place.ring_bytes;
	}

	int fd = perf_event_open_in_group(&attr, place.tid, place.cpu, leader, err);
	if (fd < 0)
		return fd;
	*array_push(&tap->fds) = fd;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
		return error_errno(err, "cannot identify a perf event");
	*array_push(&tap->event_ids) = id;
	*(size_t *)table_get(&taps->members, &id, sizeof(id), sizeof(member)) = member;

	if (!member)
		return map_ring(tap, place.ring_bytes, err);
	if (attr.sample_period && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, leader) < 0)
		return error_errno(err, "cannot share a buffer between perf events");
	return 0;
}

/* A group, because it starts with one interrupt of the thread's CPU rather than one an event. */
int taps_add(struct taps *taps, const attr_list *attrs, struct tap_place place, struct error *err)
{
	struct tap *tap = array_push(&taps->list);
	int rc = 0;

	tap->tid = place.tid;
	tap->latest_ns = clock_now_ns();
	for (size_t i = 0; i < attrs->count && rc == 0; i++)
		if (attrs->items[i].size)
			rc = add_member(taps, tap, attrs, i, place, err);
	if (rc == 0 && !place.start_at_exec && ioctl(tap->fds.items[0], PERF_EVENT_IOC_ENABLE, 0))
		rc = error_errno(err, "cannot start perf events");
	if (rc < 0)
		taps_remove(taps, tap);
	return rc;
}

struct tap *taps_find(const struct taps *taps, pid_t tid)
{
	array_each(tap, &taps->list)
		if (tap->tid == tid)
			return tap;
	return NULL;
}

static void close_tap(struct taps *taps, struct tap *tap)
{
	array_each(id, &tap->event_ids)
		table_remove(&taps->members, table_find(&taps->members, id, sizeof(*id)));
	/* The leader goes last: without it, the others would start by themselves. */
	while (tap->fds.count)
		close(tap->fds.items[--tap->fds.count]);
	perf_ring_unmap(&tap->ring);
	array_free(&tap->fds);
	array_free(&tap->event_ids);
}

void taps_remove(struct taps *taps, struct tap *tap)
{
	close_tap(taps, tap);
	*tap = taps->list.items[--taps->list.count];
}

void taps_disable(struct taps *taps)
{
	array_each(tap, &taps->list)
		ioctl(tap->fds.items[0], PERF_EVENT_IOC_DISABLE, 0);
}

void taps_close(struct taps *taps)
{
	array_each(tap, &taps->list)
		close_tap(taps, tap);
	array_free(&taps->list);
	table_free(&taps->members);
}

static uint64_t time_of(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct kernel_sample *)record)->time_ns;
	return perf_origin(record)->time_ns;
}

static size_t member_of(const struct taps *taps, const struct perf_event_header *record)
{
	if (record->type != PERF_RECORD_SAMPLE)
		return 0;

	const uint64_t *id = &((const struct kernel_sample *)record)->event_id;
	const size_t *member = table_find(&taps->members, id, sizeof(*id));
	return member ? *member : 0;
}

/* The tap whose next record is the earliest, and up to when it may be read before any other. */
static struct tap *next_tap(struct taps *taps, uint64_t *until_ns, void *spare)
{
	struct tap *earliest = NULL;
	uint64_t earliest_ns = *until_ns;

	array_each(tap, &taps->list) {
		if (tap->position == tap->head)
			continue;

		uint64_t time_ns = time_of(perf_ring_record(&tap->ring, tap->position, spare));
		if (time_ns < earliest_ns) {
			*until_ns = earliest_ns;
			earliest_ns = time_ns;
			earliest = tap;
		} else {
			*until_ns = MIN(*until_ns, time_ns);
		}
	}
	return earliest;
}

/* The kernel tells of a loss only with its next record, which may come too late or never. */
static void release(struct tap *tap, uint64_t began_ns, struct drained *drained)
{
	uint64_t tail = perf_ring_tail(&tap->ring);

	perf_ring_release(&tap->ring, tap->position);

	uint64_t used = perf_ring_head(&tap->ring) - tail;
	drained->fullest = fmax(drained->fullest, (double)used / tap->ring.bytes);
	if (used + FULL_BYTES > tap->ring.bytes) {
		drained->lost_from_ns = MIN(drained->lost_from_ns ?: UINT64_MAX, tap->latest_ns);
		tap->overflows++;
	}
	tap->latest_ns = began_ns;
}

struct drained taps_drain(struct taps *taps, taps_reader *reader, void *context)
{
	uint64_t spare[PERF_RECORD_MAX_BYTES / sizeof(uint64_t)];
	/* A thread's later records might overtake those that it left on a ring already looked at.
	 */
	uint64_t began_ns = clock_now_ns(), until_ns = began_ns;
	struct drained drained = { 0 };
	struct tap *next;

	array_each(tap, &taps->list)
		tap->head = perf_ring_head(&tap->ring);
	for (; (next = next_tap(taps, &until_ns, spare)); until_ns = began_ns) {
		while (next->position != next->head) {
			const struct perf_event_header *record =
				perf_ring_record(&next->ring, next->position, spare);

			if (time_of(record) > until_ns)
				break;
			next->latest_ns = time_of(record);
			next->position += record->size;
			next->records++;
			reader(context, record, member_of(taps, record));
		}
	}
	array_each(tap, &taps->list)
		release(tap, began_ns, &drained);
	return drained;
}
