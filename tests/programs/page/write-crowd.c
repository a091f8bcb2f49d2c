/*
 * write-crowd THREADS SECONDS NAME: writes a made-up recording of that many busy threads, sampled
 * at 1 kHz on cycles. Periods vary as a real counter's do. The command, threads, functions, modules
 * and files all start with NAME.
 */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "crowd.h"
#include "recording/writer.h"

#define HZ 1000
#define TICK_NS (100 * NS_PER_MS)
#define FIRST_TID 1000
#define PERIOD 3000000

static void put_tick(struct writer *writer, struct crowd *crowd, uint64_t start_ns, uint64_t thread)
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
		sample.sample.stack = crowd_stack(crowd);
		sample.sample.period = PERIOD + nrand48(crowd->seed) % (PERIOD / 50);
		writer_put(writer, &sample);
	}
	writer_put(writer, &time);
}

int main(int argc, char **argv)
{
	struct writer *writer;
	struct error err;

	if (argc != 4 || writer_open(&writer, STDOUT_FILENO, &err) < 0)
		return 1;

	uint64_t threads = strtoul(argv[1], NULL, 10), now_ns = NS_PER_S;
	uint64_t end_ns = now_ns + llround(strtod(argv[2], NULL) * 1e9);
	struct record run = { RECORD_RUN, .time_ns = now_ns,
			      .run = { argv[3], .target_kind = TARGET_COMMAND,
				       .tick_ns = TICK_NS } };
	struct record sampling = { RECORD_SAMPLING, .time_ns = now_ns,
				   .sampling = { .event = "cycles", .hz = HZ } };

	struct crowd *crowd = crowd_new(argv[3], MOST_PATHS, 0);

	writer_put(writer, &run);
	writer_put(writer, &sampling);
	for (uint64_t thread = 0; thread < threads; thread++) {
		const char *name =
			arena_printf(&crowd->strings, "%s-%u", argv[3], (unsigned)thread);
		struct record named = { RECORD_THREAD, .time_ns = now_ns,
					.thread = { FIRST_TID + thread, FIRST_TID, name } };

		writer_put(writer, &named);
	}
	for (; now_ns < end_ns; now_ns += TICK_NS)
		for (uint64_t thread = 0; thread < threads; thread++)
			put_tick(writer, crowd, now_ns, thread);
	writer_put(writer, &(struct record){ RECORD_END, .time_ns = now_ns,
					     .end.reason = END_TARGET_EXITED });
	crowd_free(crowd);
	return writer_close(writer, &err) < 0;
}
