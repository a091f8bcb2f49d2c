/*
 * The kernel copies a thread's registers and the top of its stack into a ring. The drain moves them
 * to a queue, and the worker unwinds and names them, so that stack memory never reaches the disk.
 * This file starts those, and at each tick chooses the rate and the size of the copy.
 *
 * The copy starts as large as the kernel allows, because a cut stack cannot be mended, and the
 * kernel stops at the stack's end anyway. It shrinks when that matters, for a poller's caches or
 * for room in the rings, and only while the target's stacks are seen to fit.
 */
#include "collect/sampler/sampler.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/sampler/beside.h"
#include "collect/sampler/plan.h"
#include "collect/sampler/worker.h"

/* Three seconds of a busy thread with 20 KB stacks, while the worker reads debug information. */
#define QUEUE_BYTES ((size_t)64 * 1024 * 1024)

#define SHALLOW_SAMPLES_TO_SHRINK 100
#define CRAMPED_RING_BYTES ((size_t)512 * 1024)

struct sampler {
	struct collection *collection;
	struct plan plan;
	struct perf_queue *queue;
	struct perf_drain *drain;
	struct perf_watch *watch; /* NULL if sampling is impossible */
	struct lookout *lookout;  /* NULL unless the target is a program */
	struct worker *worker;
	struct beside beside;
	struct tops tops;
	bool stopped;

	struct perf_losses lost; /* as recorded so far */
	uint64_t lost_checked_ns;

	struct stack_depths at_last_deep_sample;
	bool outgrew_shallow;
	bool just_shifted;
};

static struct setting current_setting(const struct sampler *sampler)
{
	return sampler->plan.gears[perf_watch_sites(sampler->watch)->gear];
}

static void put_settings(const struct sampler *sampler, uint64_t now_ns)
{
	struct setting setting = current_setting(sampler);
	size_t stack_limit = perf_sites_stack_limit(perf_watch_ring_bytes(sampler->watch));
	struct record record = {
		.type = RECORD_SAMPLING,
		.time_ns = now_ns,
		.sampling = {
			.event = sampler->plan.cycles ? "cycles" : "cpu-clock",
			.hz = setting.hz,
			.stack_copy_bytes = MIN(setting.stack_bytes, stack_limit),
			.sample_cost_ns = sampler->plan.sample_cost_ns,
			.includes_kernel = sampler->plan.kernel,
		},
	};

	writer_put(sampler->collection->writer, &record);
}

/* Returns whether anything was lost since the last call. */
static bool put_losses(struct sampler *sampler, struct perf_losses total, uint64_t now_ns)
{
	struct record record = {
		.type = RECORD_LOST,
		.time_ns = now_ns,
		.span_ns = now_ns - sampler->lost_checked_ns,
		.lost = { total.in_kernel - sampler->lost.in_kernel,
			  total.in_queue - sampler->lost.in_queue },
	};

	sampler->lost = total;
	sampler->lost_checked_ns = now_ns;
	if (!record.lost.in_kernel && !record.lost.in_queue)
		return false;
	writer_put(sampler->collection->writer, &record);
	return true;
}

static unsigned choose_stack_bytes(struct sampler *sampler)
{
	struct stack_depths depths = worker_depths(sampler->worker);

	if (depths.deep_samples != sampler->at_last_deep_sample.deep_samples) {
		sampler->at_last_deep_sample = depths;
		sampler->outgrew_shallow |= current_setting(sampler).stack_bytes < DEEP_STACK_BYTES;
	}

	uint64_t shallow_samples = depths.samples - sampler->at_last_deep_sample.samples;
	bool fits = !sampler->outgrew_shallow && shallow_samples >= SHALLOW_SAMPLES_TO_SHRINK;
	bool matters = sampler->collection->found_dataplane || sampler->lost.in_kernel ||
		       perf_watch_ring_bytes(sampler->watch) <= CRAMPED_RING_BYTES;

	return fits && matters ? SHALLOW_STACK_BYTES : DEEP_STACK_BYTES;
}

/* Some gears may have been left out. The rate counts for more than the size of the copy. */
static size_t choose_gear(struct sampler *sampler)
{
	const struct plan *plan = &sampler->plan;
	const struct perf_sites *sites = perf_watch_sites(sampler->watch);
	unsigned hz = sampler->collection->found_dataplane ? plan->polling_hz : plan->first_hz;
	unsigned stack_bytes = choose_stack_bytes(sampler);
	size_t chosen = sites->gear;

	for (size_t gear = 0; gear < sites->gears.count; gear++) {
		struct setting setting = plan->gears[gear];

		if (setting.hz == hz && setting.stack_bytes >= stack_bytes)
			chosen = gear;
	}
	return chosen;
}

static void follow_threads(struct sampler *sampler)
{
	struct collection *collection = sampler->collection;
	struct error why;
	int result;

	if (perf_watch_is_outgrown(sampler->watch, collection->thread_count)) {
		beside_pause(&sampler->beside);
		result = perf_watch_each_thread(sampler->watch, &why);
	} else {
		result = perf_watch_update(sampler->watch, &collection->runners, &why);
	}
	if (result < 0)
		source_unavailable(collection, WHAT_SOME_THREADS, 0, &why);
	collection->seeks_runners = perf_watch_is_short(sampler->watch);
}

static void steer(struct sampler *sampler, uint64_t now_ns)
{
	struct perf_sites *sites = perf_watch_sites(sampler->watch);
	size_t gear = choose_gear(sampler);
	bool changed = gear != sites->gear;

	if (changed || sampler->just_shifted)
		perf_sites_shift(sites, gear);
	if (changed)
		put_settings(sampler, now_ns);
	sampler->just_shifted = changed;

	follow_threads(sampler);
	beside_tick(&sampler->beside, current_setting(sampler).hz, now_ns);
}

static void sampler_tick(void *state, uint64_t now_ns)
{
	struct sampler *sampler = state;

	if (sampler->stopped)
		return;

	bool lost = put_losses(sampler, perf_drain_losses(sampler->drain), now_ns);

	if (sampler->watch)
		steer(sampler, now_ns);
	if (lost || !sampler->watch || !perf_watch_heard_all(sampler->watch))
		worker_doubt(sampler->worker);
	if (sampler->lookout)
		lookout_tick(sampler->lookout);
	perf_drain_flush(sampler->drain);
}

static void sampler_stop(void *state)
{
	struct sampler *sampler = state;

	if (sampler->stopped)
		return;
	sampler->stopped = true;
	beside_stop(&sampler->beside);
	if (sampler->watch)
		perf_watch_disable(sampler->watch);
	if (sampler->lookout)
		lookout_conclude(sampler->lookout);
	perf_drain_stop(sampler->drain);

	/* A ring announces a loss only with the next record that fits, and there may be none. */
	struct perf_losses total = perf_drain_losses(sampler->drain);
	uint64_t counted = sampler->watch ? perf_watch_lost(sampler->watch) : 0;

	total.in_kernel = MAX(total.in_kernel, counted);
	put_losses(sampler, total, clock_now_ns());
}

static void sampler_close(void *state)
{
	struct sampler *sampler = state;

	if (sampler->worker)
		sampler_stop(sampler);
	worker_finish(sampler->worker);
	beside_free(&sampler->beside);
	lookout_free(sampler->lookout);
	perf_watch_close(sampler->watch);
	perf_drain_free(sampler->drain);
	perf_queue_free(sampler->queue);
	free(sampler);
}

static int try_sampling(struct sampler *sampler, bool try_cycles, struct error *err)
{
	int result = plan_make(&sampler->plan, sampler->collection, try_cycles, err);

	if (result < 0)
		return result;

	struct perf_watch_options options = plan_watch_options(&sampler->plan);

	return perf_watch_open(&sampler->watch, sampler->collection->target, sampler->drain,
			       &options, err);
}

static void start_sampling(struct sampler *sampler)
{
	struct collection *collection = sampler->collection;
	struct error why;

	perf_promise_descriptors(0);

	int result = try_sampling(sampler, true, &why);

	/* The counter may work on the CPU that we tried it on, and not on all. */
	if (result < 0 && sampler->plan.cycles) {
		if (result == -ENOENT)
			error_set(&why, ENOENT,
				  "one event cannot sample all these CPUs, as when "
				  "they are of two types, so a timer takes the samples");
		source_unavailable(collection, WHAT_CYCLES, 0, &why);
		result = try_sampling(sampler, false, &why);
	}
	if (result == 0) {
		put_settings(sampler, clock_now_ns());
		beside_start(&sampler->beside, sampler->watch, current_setting(sampler).hz);
		return;
	}
	source_unavailable(collection, WHAT_CYCLES, 0, NULL);
	source_unavailable(collection, WHAT_KERNEL_STACKS, 0, NULL);
	source_unavailable(collection, WHAT_PROFILE, 0, &why);
}

static void report_turned_off(struct collection *collection)
{
	struct error why;

	error_set(&why, ECANCELED, "sampling was turned off");
	error_remedy(
		&why,
		collection->options.calls.count
			? "--call does that, since samples make calls slow; add -F HZ to have both"
			: "record without -F 0");
	source_unavailable(collection, WHAT_PROFILE, 0, &why);
	if (target_is_program(collection->target))
		source_unavailable(collection, WHAT_WAIT_STACKS, 0, &why);
}

static int sampler_open(void **state, struct collection *collection, struct error *err)
{
	const struct collect_options *options = &collection->options;

	if (options->sample_hz == 0 && (options->sample_events.count || options->drill)) {
		error_set(err, EINVAL, "%s needs sampling, which -F 0 and --call turn off",
			  options->drill ? "--drill" : "--sample");
		error_remedy(err, "give a rate, such as -F 997");
		return -EINVAL;
	}
	if (options->sample_hz == 0) {
		report_turned_off(collection);
		return 0;
	}

	struct sampler *sampler = alloc_zeroed(1, sizeof(*sampler));

	sampler->collection = collection;
	sampler->lost_checked_ns = clock_now_ns();
	sampler->queue = perf_queue_new(QUEUE_BYTES);

	int result = beside_init(&sampler->beside, collection, &sampler->plan, err)
			     ?: perf_drain_start(&sampler->drain, sampler->queue, tops_sample_bytes,
						 &sampler->tops, err);
	if (result == 0) {
		start_sampling(sampler);
		if (target_is_program(collection->target))
			sampler->lookout = lookout_new(collection);
		result = worker_start(&sampler->worker, &sampler->beside.sides, sampler->queue,
				      sampler->lookout, &sampler->tops, err);
	}
	if (result < 0) {
		sampler_close(sampler);
		return result;
	}
	*state = sampler;
	return 0;
}

const struct source sampler_source = {
	.open = sampler_open,
	.tick = sampler_tick,
	.stop = sampler_stop,
	.close = sampler_close,
};
