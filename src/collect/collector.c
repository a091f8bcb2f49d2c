#include "collect/collector.h"

#include <sys/param.h>

#include "collect/machine.h"
#include "collect/perf/descriptors.h"
#include "collect/placement.h"
#include "collect/sources.h"

struct open_source {
	const struct source *source;
	void *state;
	uint64_t wake_ns;
};

struct collector {
	struct collection collection;
	struct placement placement;
	ARRAY(struct open_source) open;
	uint64_t start_ns;
	uint64_t tick_due_ns;
	uint64_t ticked_from_ns, ticked_to_ns;
};

void source_unavailable(struct collection *collection, const char *what, pid_t pid,
			const struct error *why)
{
	struct record record = {
		.type = RECORD_UNAVAILABLE,
		.time_ns = clock_now_ns(),
		.unavailable = { what, pid, why ? why->message : NULL, why ? why->remedy : NULL },
	};

	writer_put(collection->writer, &record);
}

static int open_sources(struct collector *collector, bool first, void **states, struct error *err)
{
	int rc = 0;

	for (size_t i = 0; i < source_count && rc >= 0; i++)
		if (sources[i]->opens_first == first &&
		    source_is_wanted(sources[i], &collector->collection.options))
			rc = sources[i]->open(&states[i], &collector->collection, err);
	return MIN(rc, 0);
}

static int load_catalog(struct collection *collection, struct error *err)
{
	int rc = 0;

	collection->catalog = catalog_new(collection->topology.cpu_id);
	array_each(path, &collection->options.metric_paths)
		rc = rc < 0 ? rc : catalog_load(collection->catalog, *path, err);
	return MIN(rc, 0);
}

int collector_open(struct collector **out, struct target *target, struct writer *writer,
		   const struct collect_options *options, struct error *err)
{
	struct collector *collector = alloc_zeroed(1, sizeof(*collector));

	collector->collection =
		(struct collection){ .options = *options, .target = target, .writer = writer };
	placement_init(&collector->placement, &collector->collection);
	machine_describe(writer, clock_now_ns());
	topology_read(&collector->collection.topology);
	topology_describe(&collector->collection.topology, writer);

	void **states = alloc_zeroed(source_count, sizeof(*states));
	int rc = load_catalog(&collector->collection, err);

	perf_promise_descriptors(options->sample_hz ? CPU_COUNT(&target->cpus) : 0);
	if (rc == 0)
		rc = open_sources(collector, true, states, err)
			     ?: open_sources(collector, false, states, err);
	perf_promise_descriptors(0);
	for (size_t i = 0; i < source_count; i++)
		if (states[i])
			*array_push(&collector->open) =
				(struct open_source){ sources[i], states[i], 0 };
	free(states);
	if (rc < 0) {
		collector_close(collector);
		return rc;
	}
	*out = collector;
	return 0;
}

uint64_t collector_start(struct collector *collector)
{
	collector->start_ns = clock_now_ns();
	collector->ticked_from_ns = collector->ticked_to_ns = collector->start_ns;
	array_each(open, &collector->open)
		if (open->source->start)
			open->source->start(open->state, collector->start_ns);
	collector->tick_due_ns = clock_now_ns() + TICK_NS;
	return collector->start_ns;
}

static int any_wants(void *context, pid_t pid, enum gate_role role, struct error *err)
{
	struct collector *collector = context;
	int wanted = 0;

	array_each(open, &collector->open) {
		int rc = open->source->wants ? open->source->wants(open->state, pid, role, err) : 0;

		if (rc < 0)
			return rc;
		wanted |= rc;
	}
	return wanted;
}

static int all_take(void *context, pid_t pid, struct error *err)
{
	struct collector *collector = context;

	array_each(open, &collector->open) {
		int rc = open->source->take ? open->source->take(open->state, pid, err) : 0;

		if (rc < 0)
			return rc;
	}
	target_refresh(collector->collection.target);
	collector_start(collector);
	return 0;
}

int collector_release(struct collector *collector, struct launch *launch, uint64_t *start_ns,
		      struct error *err)
{
	const struct gate_visitor visitor = { any_wants, all_take, collector };

	array_each(open, &collector->open) {
		if (!open->source->wants)
			continue;

		int rc = gate_pass(launch, &visitor, err);

		*start_ns = collector->start_ns;
		return rc;
	}
	launch_release(launch);
	return 0;
}

static uint64_t tick(struct collector *collector)
{
	target_refresh(collector->collection.target);
	CPU_ZERO(&collector->collection.polled_cpus);
	collector->collection.starting_tid = 0;
	timed_calls_free(&collector->collection.timed);

	uint64_t now_ns = clock_now_ns();
	array_each(open, &collector->open) {
		open->source->tick(open->state, now_ns);
		open->wake_ns = 0; /* the tick may have given it something to do */
	}
	collector->ticked_from_ns = collector->ticked_to_ns;
	collector->ticked_to_ns = now_ns;
	return now_ns;
}

uint64_t collector_advance(struct collector *collector, uint64_t now_ns)
{
	if (now_ns >= collector->tick_due_ns) {
		tick(collector);
		placement_update(&collector->placement, &collector->collection);
		now_ns = clock_now_ns();
		collector->tick_due_ns += TICK_NS;
		/* After a long hold-up, skip ticks rather than hurry through them. */
		if (collector->tick_due_ns < now_ns + TICK_NS / 2)
			collector->tick_due_ns = now_ns + TICK_NS;
	}

	cpu_set_t polled_cpus = collector->collection.polled_cpus;
	uint64_t next_ns = collector->tick_due_ns;
	array_each(open, &collector->open) {
		if (!open->source->wake)
			continue;
		if (now_ns >= open->wake_ns)
			open->wake_ns = open->source->wake(open->state, now_ns);
		next_ns = MIN(next_ns, open->wake_ns);
	}
	if (!CPU_EQUAL(&polled_cpus, &collector->collection.polled_cpus))
		placement_update(&collector->placement, &collector->collection);
	return next_ns;
}

void collector_last_tick(const struct collector *collector, uint64_t *from_ns, uint64_t *to_ns)
{
	*from_ns = collector->ticked_from_ns;
	*to_ns = collector->ticked_to_ns;
}

uint64_t collector_stop(struct collector *collector)
{
	array_each(open, &collector->open)
		if (open->source->stop)
			open->source->stop(open->state);
	return tick(collector);
}

void collection_free_learned(struct collection *collection)
{
	array_free(&collection->runners);
	array_free(&collection->movers);
	table_free(&collection->dpdk_processes);
	timed_calls_free(&collection->timed);
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	for (int last = 0; last <= 1; last++)
		array_each(open, &collector->open)
			if (open->source->closes_last == last)
				open->source->close(open->state);
	array_free(&collector->open);
	interfaces_free(&collector->collection.nics);
	collection_free_learned(&collector->collection);
	catalog_free(collector->collection.catalog);
	topology_free(&collector->collection.topology);
	free(collector);
}
