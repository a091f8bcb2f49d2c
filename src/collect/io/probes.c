/*
 * The kernel shares out a PMU's counters from a timer of that PMU, up to a thousand times a second.
 * A socket has dozens of cache slices, each a PMU, and all their timers fire on one CPU, which may
 * be polling a NIC. So sets that span boxes take turns here instead, once a tick.
 */
#include "collect/io/probes.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "collect/uncore/uncore.h"

static size_t set_size(const struct io_set *set)
{
	size_t size = 0;

	while (size < IO_SET_EVENTS && set->events[size].terms)
		size++;
	return size;
}

static void close_probe(struct io_probe *probe)
{
	array_each(group, &probe->groups)
		counter_group_close(group);
	array_free(&probe->groups);
	free(probe->meter);
}

static int add_probe(probe_list *probes, const char *meter, const struct io_set *set,
		     const char *more_terms, const box_list *boxes, struct error *err)
{
	struct io_probe probe = { .meter = alloc_string(meter), .set = set };
	struct uncore_event events[IO_SET_EVENTS];
	char terms[IO_SET_EVENTS][128];
	int rc = 0;

	for (size_t i = 0; i < set_size(set); i++) {
		snprintf(terms[i], sizeof(terms[i]), "%s%s", set->events[i].terms, more_terms);
		events[i] = (struct uncore_event){ .terms = terms[i] };
	}
	array_each(box, boxes)
		if (rc == 0)
			rc = uncore_open(array_push(&probe.groups), box->pmu, box->cpu, events,
					 set_size(set), err);
	if (rc < 0)
		close_probe(&probe);
	else
		*array_push(probes) = probe;
	return rc;
}

static void pause_probe(struct io_probe *probe)
{
	array_each(group, &probe->groups)
		counter_group_pause(group);
}

static void line_up(probe_list *probes, size_t from)
{
	for (size_t i = from; i < probes->count; i++) {
		probes->items[i].rivals = probes->count - from - 1;
		probes->items[i].ticks_left = i - from;
		if (i > from)
			pause_probe(&probes->items[i]);
	}
}

int io_probes_add(probe_list *probes, const char *meter, const struct io_set *sets,
		  const char *more_terms, const box_list *boxes, struct error *err)
{
	size_t from = probes->count;
	struct error later;
	int first = 0;

	for (const struct io_set *set = sets; boxes->count && set_size(set); set++) {
		int rc = add_probe(probes, meter, set, more_terms, boxes, first ? &later : err);

		first = first ?: rc;
	}
	if (boxes->count > 1)
		line_up(probes, from);
	return first;
}

/* Boxes share a clock, except that an unused one may have none. */
static void add_count(uint64_t *values, const struct io_event *event, double count)
{
	uint64_t *value = &values[event->quantity];
	uint64_t amount = llround(count * (event->each ?: 1));

	if (event->quantity == IO_CACHE_CYCLES || event->quantity == IO_QUEUE_CYCLES)
		*value = MAX(*value, amount);
	else
		*value += amount;
}

/* Boxes are read at slightly different moments, so each is scaled to the time of the first. */
static bool read_probe(struct io_probe *probe, struct io_counts_record *counts, uint64_t *values)
{
	bool all_ran = true;

	array_each(group, &probe->groups) {
		struct group_reading reading;

		if (counter_group_read(group, &reading) < 0 || !reading.running_ns) {
			all_ran = false;
			continue;
		}
		if (!counts->enabled_ns) {
			counts->enabled_ns = reading.enabled_ns;
			counts->running_ns = reading.running_ns;
		}
		for (size_t i = 0; i < group->count; i++) {
			counts->known |= UINT64_C(1) << probe->set->events[i].quantity;
			add_count(values, &probe->set->events[i],
				  (double)reading.values[i] * counts->enabled_ns /
					  reading.running_ns);
		}
	}
	return all_ran;
}

void io_probes_read(probe_list *probes, struct writer *writer, uint64_t now_ns, uint64_t span_ns)
{
	array_each(probe, probes) {
		uint64_t values[IO_QUANTITIES] = { 0 };
		struct record record = {
			.type = RECORD_IO_COUNTS,
			.time_ns = now_ns,
			.span_ns = span_ns,
			.io_counts = { .meter = probe->meter, .values = { values, IO_QUANTITIES } },
		};

		/* The first reading discards what waiting probes counted as they were opened. */
		if (probe->ticks_left && writer)
			continue;
		if (read_probe(probe, &record.io_counts, values) && writer)
			writer_put(writer, &record);
	}
}

void io_probes_rotate(probe_list *probes)
{
	array_each(probe, probes) {
		if (probe->rivals && !probe->ticks_left)
			pause_probe(probe);
		probe->ticks_left = probe->ticks_left ? probe->ticks_left - 1 : probe->rivals;
	}
	array_each(probe, probes)
		if (probe->rivals && !probe->ticks_left)
			array_each(group, &probe->groups)
				counter_group_resume(group);
}

void io_probes_close(probe_list *probes)
{
	array_each(probe, probes)
		close_probe(probe);
	array_free(probes);
}
