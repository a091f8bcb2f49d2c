#include <sys/stat.h>

#include "recording.h"

#include "live/tail.h"

#define ROUNDS 50
#define NO_SUCH_PID (1 << 23)

struct seen {
	size_t samples, probes, runs;
};

static void see(void *context, const struct record *record)
{
	struct seen *seen = context;

	seen->probes += record->type == RECORD_PROBE;
	seen->runs += record->type == RECORD_RUN;
	if (record->type != RECORD_SAMPLE)
		return;
	seen->samples++;
	assert_string_equal(record->sample.stack->frame->function, "parse");
}

static struct seen read_since(struct tail *tail, struct scratch *scratch, uint64_t from_ns)
{
	struct seen seen = { 0 };
	struct reader *reader;
	struct error err;

	assert_int_equal(tail_read(tail, scratch->writer, from_ns, &reader, &err), 0);
	reader_descriptions(reader, see, &seen);
	reader_events(reader, (struct time_range){ 0, UINT64_MAX }, see, &seen);
	assert_int_equal(reader_damage(reader), 0);
	reader_close(reader);
	return seen;
}

static void put_probe(struct scratch *scratch, uint64_t pid)
{
	writer_put(scratch->writer, &(struct record){ .type = RECORD_PROBE,
						      .probe = { .what = "a probe", .pid = pid } });
}

TEST(keeps_its_window_and_the_living_and_nothing_more)
{
	struct scratch scratch = scratch_begin(TARGET_PROCESS);
	struct tail tail = { .fd = scratch.fd };
	struct stat file;

	put_probe(&scratch, getpid());
	read_since(&tail, &scratch, 0);
	for (int round = 0; round < ROUNDS; round++) {
		put_probe(&scratch, NO_SUCH_PID + round);
		scratch_sample(&scratch, 0, 1, 1, "main;parse");

		struct seen seen = read_since(&tail, &scratch, UINT64_MAX);

		assert_int_equal(seen.samples, 1);
		assert_int_equal(seen.runs, 1);
		/* Ours and this round's, and the last round's, which was repeated before it went.
		 */
		assert_int_equal(seen.probes, round ? 3 : 2);
	}
	scratch_sample(&scratch, 0, 1, 1, "main;parse");
	assert_int_equal(read_since(&tail, &scratch, 0).samples, 2);
	assert_int_equal(fstat(scratch.fd, &file), 0);
	assert_in_range(file.st_size, 1, 64);
	tail_free(&tail);
	scratch_finish(&scratch);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keeps_its_window_and_the_living_and_nothing_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
