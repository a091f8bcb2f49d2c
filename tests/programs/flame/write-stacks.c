/*
 * Writes a recording of the command argv[1] with exactly the stacks on standard input. Each line
 * is a number of samples and then, after tabs, frames from the outermost: "FLAGS MODULE FUNCTION".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "recording/writer.h"

#define TID 1
#define HZ 1000

static const struct stack *parse_stack(struct stack_pool *pool, char *frames)
{
	const struct stack *stack = NULL;

	while (frames) {
		char *fields = strsep(&frames, "\t");
		struct frame frame = { .flags = strtoul(strsep(&fields, " "), NULL, 10) };

		frame.module = strsep(&fields, " ");
		frame.function = fields;
		stack = stack_pool_call(pool, stack, stack_pool_frame(pool, &frame));
	}
	return stack;
}

/* Returns the time of the last. */
static uint64_t put_samples(struct writer *writer, uint64_t start_ns)
{
	struct record record = { RECORD_SAMPLE, .time_ns = start_ns,
				 .sample = { .tid = TID, .period = NS_PER_S / HZ } };
	struct stack_pool pool = { 0 };
	char *line = NULL;
	size_t capacity = 0;

	while (getline(&line, &capacity, stdin) > 0) {
		char *frames;
		long samples = strtol(line, &frames, 10);

		frames[strcspn(frames, "\n")] = '\0';
		record.sample.stack = parse_stack(&pool, frames + 1);
		while (samples--) {
			record.time_ns += record.sample.period;
			writer_put(writer, &record);
		}
	}
	free(line);
	stack_pool_free(&pool);
	return record.time_ns;
}

int main(int argc, char **argv)
{
	struct writer *writer;
	struct error err;

	if (argc != 2 || writer_open(&writer, STDOUT_FILENO, &err) < 0)
		return 1;

	struct record run = { RECORD_RUN, .time_ns = NS_PER_S,
			      .run = { .command = argv[1], .target_kind = TARGET_COMMAND } };
	struct record sampling = { RECORD_SAMPLING, .time_ns = run.time_ns,
				   .sampling = { .event = "cpu-clock", .hz = HZ } };
	struct record end = { .type = RECORD_END, .end.reason = END_TARGET_EXITED };

	writer_put(writer, &run);
	writer_put(writer, &sampling);
	end.time_ns = put_samples(writer, run.time_ns) + NS_PER_MS;
	writer_put(writer, &end);
	return writer_close(writer, &err) < 0;
}
