/*
 * Counters against loops whose answers are known.
 *
 * Each event is counted alone, pinned and in user code only, over a run of its own. So nothing is
 * multiplexed, and being preempted adds nothing. The bounds are wide wherever cores differ: they
 * are to catch a counter that counts nothing, or something else.
 */
#include <errno.h>
#include <math.h>

#include "collect/abilities/survey.h"
#include "collect/counters/schedule.h"
#include "collect/counters/trial.h"
#include "collect/perf/event.h"

#define ROUNDS 1000000

enum loop {
	CHAIN,
	COIN,
	CHASE
};

static const struct test {
	const char *name;
	enum loop loop;
	bool is_metric; /* or else an event */
	const char *counted;
	double rounds;
	const char *unit;
	double lowest, highest;
} tests[] = {
	{ "instruction count", CHAIN, false, "instructions", ROUNDS, "a round",
	  0.99 * CHAIN_INSTRUCTIONS, 1.01 * CHAIN_INSTRUCTIONS },
	/* A busy sibling slows the chain, and so does an emulator. */
	{ "cycles", CHAIN, false, "cycles", ROUNDS, "a round", 0.95 * CHAIN_CYCLES,
	  4 * CHAIN_CYCLES },
	{ "mispredicts", COIN, false, "branch-misses", ROUNDS, "a random branch", 0.4, 0.8 },
	/* Neighbouring lines and page walks miss too. */
	{ "pointer chasing", CHASE, false, "cache-misses", MAZE_STEPS, "misses a load", 0.7, 8 },
	/* Its events come from different runs, which can take the share past 100. */
	{ WHAT_TOPDOWN, CHASE, true, "backend_bound", 1, "% backend bound in the chase", 30, 150 },
	{ "own bytes moved", CHASE, true, OWN_DRAM_METRIC, MAZE_STEPS, "bytes a load", 0.7 * 64,
	  8 * 64 },
};

struct bench {
	struct stock stock;
	const struct maze *maze;
	enum loop loop;
	struct table counts; /* of this test, by event */
	struct error why;    /* a count is missing */
};

static int count_over_loop(struct bench *bench, struct perf_event_attr *attrs, size_t count,
			   struct group_reading *reading)
{
	struct counter_group group;

	if (bench->loop == CHASE)
		maze_evict(bench->maze);
	attrs[0].pinned = 1;

	int rc = counter_group_open(&group, attrs, count, PERF_SELF, PERF_ANY_CPU, &bench->why);

	if (rc < 0)
		return rc;
	if (bench->loop == CHAIN)
		loop_chain(ROUNDS);
	else if (bench->loop == COIN)
		loop_coin(ROUNDS);
	else
		maze_chase(bench->maze);
	if (counter_group_read(&group, reading) < 0 || !reading->running_ns)
		rc = error_set(&bench->why, EBUSY, "it opens, but never found a free counter");
	counter_group_close(&group);
	return rc;
}

static bool can_count(void *context, const char *event)
{
	return stock_find(&((struct bench *)context)->stock, event)->usable;
}

static double count_event(struct bench *bench, const char *name)
{
	const struct stocked_event *event = stock_find(&bench->stock, name);
	struct perf_event_attr attrs[2];
	struct group_reading reading;

	if (!event->usable) {
		bench->why = event->why_not;
		return NAN;
	}

	size_t count = stock_describe_alone(&bench->stock, event, attrs);

	if (count_over_loop(bench, attrs, count, &reading) < 0)
		return NAN;
	return (double)reading.values[count - 1] * (double)event->factor;
}

/* A formula may name an event several times, and must get the same count each time. */
static double count_once(void *context, const char *event)
{
	struct bench *bench = context;
	double *count = table_find(&bench->counts, event, strlen(event));

	if (!count) {
		count = table_get(&bench->counts, event, strlen(event), sizeof(*count));
		*count = count_event(bench, event);
	}
	return *count;
}

static double measure(struct bench *bench, const struct test *test)
{
	const struct collection *collection = bench->stock.collection;
	const struct metric *metric = catalog_metric(collection->catalog, test->counted);
	const struct metric_inputs inputs = { .facts.smt_on = collection->topology.smt,
					      .has_event = can_count,
					      .count = count_once,
					      .context = bench };

	bench->loop = test->loop;
	bench->why = (struct error){};
	table_free(&bench->counts);
	if (!test->is_metric)
		return count_event(bench, test->counted);
	if (metric)
		return metric_value(collection->catalog, metric, &inputs);
	error_set(&bench->why, ENOENT, "whystall knows no event for it on this CPU");
	return NAN;
}

static void put_result(struct writer *writer, struct self_test_record result,
		       const struct error *obstacle)
{
	bool in_bounds = result.measured >= result.lowest && result.measured <= result.highest;

	if (obstacle)
		result.why = obstacle->message;
	else
		result.outcome = in_bounds ? TEST_PASSED : TEST_FAILED;
	writer_put(writer, &(struct record){ .type = RECORD_SELF_TEST, .self_test = result });
}

/*
 * Counters that open are tested even if `record` would refuse them, since that is for their
 * answers. Top-down is tested only if `record` would show it.
 */
static const struct error *obstacle_to(struct bench *bench, const struct dry_run *run,
				       const struct test *test)
{
	const struct error *absence = dry_run_obstacle(run, WHAT_COUNTERS, NULL);

	if (!can_count(bench, "cycles"))
		return absence;
	if (strcmp(test->name, WHAT_TOPDOWN) == 0)
		return dry_run_obstacle(run, WHAT_TOPDOWN, absence);
	return NULL;
}

static void run_test(struct writer *writer, struct bench *bench, const struct dry_run *run,
		     const struct test *test)
{
	const struct error *obstacle = obstacle_to(bench, run, test);
	struct self_test_record result = { .name = test->name,
					   .unit = test->unit,
					   .lowest = test->lowest,
					   .highest = test->highest };

	if (!obstacle) {
		result.measured = measure(bench, test) / test->rounds;
		obstacle = *bench->why.message ? &bench->why : NULL;
	}
	put_result(writer, result, obstacle);
}

/* Other programs' reads are counted too, so too many prove nothing. */
static void judge_controllers(struct writer *writer, const struct dry_run *run)
{
	static const struct error crowded = {
		"far more was counted than was read; try again when the machine is idle", ""
	};
	const struct self_test_record result = {
		.name = "bytes moved",
		.unit = "bytes at the memory controllers for each byte read",
		.lowest = 0.8,
		.highest = 3,
		.measured = run->dram_read_bytes / (MAZE_STREAM_PASSES * MAZE_BYTES),
	};

	put_result(writer, result,
		   result.measured > result.highest ? &crowded : dram_obstacle(run));
}

void self_test_run(struct writer *writer, struct dry_run *run, const struct maze *maze)
{
	struct bench bench = { .stock = { .collection = &run->collection, .user_only = true },
			       .maze = maze };
	pmu_list pmus = {};
	cpu_set_t usual_cpus;

	/* Of a hybrid's two kinds of core, the first. */
	pmus_find_core(&pmus);
	bench.stock.core = *array_slot(&pmus, 0);
	array_free(&pmus);
	trial_enter(&bench.stock, &usual_cpus);
	for (size_t i = 0; i < LENGTH(tests); i++)
		run_test(writer, &bench, run, &tests[i]);
	trial_leave(&bench.stock, &usual_cpus);
	judge_controllers(writer, run);
	table_free(&bench.counts);
	stock_free(&bench.stock);
}
