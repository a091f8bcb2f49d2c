/*
 * write-crowd THREADS SECONDS NAME: writes a made-up recording of that many busy threads, sampled
 * at 1 kHz on cycles. Stacks wander through 2,000 functions, a few of which are hot, and periods
 * vary as a real counter's do. The command, threads, functions, modules and files all start with
 * NAME.
 */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "recording/writer.h"

#define HZ 1000
#define TICK_NS (100 * NS_PER_MS)
#define FIRST_TID 1000
#define FUNCTIONS 2000
#define MODULES 8
#define PATHS 5000
#define LEAST_DEPTH 4
#define MOST_DEPTH 24
#define SPOTS 16 /* in a function */
#define PERIOD 3000000

struct crowd {
	struct writer *writer;
	struct stack_pool pool;
	struct arena strings;
	const struct frame *frames[FUNCTIONS][SPOTS];
	const struct stack *leaves[PATHS][SPOTS];
	unsigned short seed[3];
};

/* Below the limit, and the lower the likelier, by Zipf's law. */
static size_t skewed(struct crowd *crowd, size_t limit)
{
	return (size_t)pow((double)limit + 1, erand48(crowd->seed)) - 1;
}

static void make_frames(struct crowd *crowd, const char *name)
{
	for (size_t i = 0; i < FUNCTIONS; i++) {
		struct frame frame = {
			.function = arena_printf(&crowd->strings, "%s_function_%zu", name, i),
			.module = arena_printf(&crowd->strings, "%s%zu.so", name, i % MODULES),
			.file = arena_printf(&crowd->strings, "%s%zu.c", name, i / 10),
		};

		for (size_t spot = 0; spot < SPOTS; spot++) {
			frame.offset = (i * SPOTS + spot) * 5;
			frame.line = 1 + i % 10 * SPOTS + spot / 2;
			crowd->frames[i][spot] = stack_pool_frame(&crowd->pool, &frame);
		}
	}
}

/* Each path branches off an earlier one. */
static void make_paths(struct crowd *crowd)
{
	for (size_t path = 0; path < PATHS; path++) {
		const struct stack *caller = path ? crowd->leaves[skewed(crowd, path)][0] : NULL;
		size_t function = nrand48(crowd->seed) % FUNCTIONS, depth = 0;

		for (size_t up = nrand48(crowd->seed) % 3; caller && up > 0; up--)
			caller = caller->caller;
		for (const struct stack *above = caller; above; above = above->caller)
			depth++;
		for (size_t more = nrand48(crowd->seed) % 4;
		     depth < LEAST_DEPTH || (more-- && depth < MOST_DEPTH); depth++)
			caller = stack_pool_call(
				&crowd->pool, caller,
				crowd->frames[depth ? skewed(crowd, FUNCTIONS) : 0][0]);
		for (size_t spot = 0; spot < SPOTS; spot++)
			crowd->leaves[path][spot] = stack_pool_call(&crowd->pool, caller,
								    crowd->frames[function][spot]);
	}
}

static void put_tick(struct crowd *crowd, uint64_t start_ns, uint64_t thread)
{
	struct record sample = { RECORD_SAMPLE, .time_ns = start_ns,
				 .sample = { .tid = FIRST_TID + thread, .cpu = thread } };
	uint64_t waited_ns = nrand48(crowd->seed) % (TICK_NS / 50);
	struct record time = { RECORD_SCHEDULING, .time_ns = start_ns + TICK_NS, .span_ns = TICK_NS,
			       .scheduling = { .tid = sample.sample.tid,
					       .cpu = thread,
					       .running_ns = TICK_NS - waited_ns,
					       .runnable_ns = waited_ns,
					       .involuntary_switches = waited_ns % 7,
					       .flags = SCHEDULING_HAS_RUNNABLE } };

	for (; sample.time_ns < time.time_ns; sample.time_ns += NS_PER_S / HZ) {
		size_t path = skewed(crowd, PATHS);

		sample.sample.stack = crowd->leaves[path][skewed(crowd, SPOTS)];
		sample.sample.period = PERIOD + nrand48(crowd->seed) % (PERIOD / 50);
		writer_put(crowd->writer, &sample);
	}
	writer_put(crowd->writer, &time);
}

int main(int argc, char **argv)
{
	static struct crowd crowd;
	struct error err;

	if (argc != 4 || writer_open(&crowd.writer, STDOUT_FILENO, &err) < 0)
		return 1;

	uint64_t threads = strtoul(argv[1], NULL, 10), now_ns = NS_PER_S;
	uint64_t end_ns = now_ns + llround(strtod(argv[2], NULL) * 1e9);
	struct record run = { RECORD_RUN, .time_ns = now_ns,
			      .run = { argv[3], .target_kind = TARGET_COMMAND,
				       .tick_ns = TICK_NS } };
	struct record sampling = { RECORD_SAMPLING, .time_ns = now_ns,
				   .sampling = { .event = "cycles", .hz = HZ } };

	make_frames(&crowd, argv[3]);
	make_paths(&crowd);
	writer_put(crowd.writer, &run);
	writer_put(crowd.writer, &sampling);
	for (uint64_t thread = 0; thread < threads; thread++) {
		const char *name = arena_printf(&crowd.strings, "%s-%u", argv[3], (unsigned)thread);
		struct record named = { RECORD_THREAD, .time_ns = now_ns,
					.thread = { FIRST_TID + thread, FIRST_TID, name } };

		writer_put(crowd.writer, &named);
	}
	for (; now_ns < end_ns; now_ns += TICK_NS)
		for (uint64_t thread = 0; thread < threads; thread++)
			put_tick(&crowd, now_ns, thread);
	writer_put(crowd.writer, &(struct record){ RECORD_END, .time_ns = now_ns,
						   .end.reason = END_TARGET_EXITED });
	stack_pool_free(&crowd.pool);
	arena_free(&crowd.strings);
	return writer_close(crowd.writer, &err) < 0;
}
