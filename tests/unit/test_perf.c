#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "collect/perf/decode.h"
#include "collect/perf/drain.h"
#include "collect/perf/sites.h"
#include "collect/sampler/tops.h"
#include "unit.h"

#define MB ((size_t)1024 * 1024)

struct numbered {
	struct perf_event_header header;
	uint64_t number;
	char padding[10000];
};

static bool put_numbered(struct perf_queue *queue, uint32_t type, uint64_t number)
{
	struct numbered record = { { .type = type, .size = sizeof(record) }, number, "" };

	return perf_queue_put(queue, &record.header, sizeof(record));
}

TEST(a_full_queue_refuses_samples_first_and_keeps_its_order)
{
	struct perf_queue *queue = perf_queue_new(4 * MB);
	const struct perf_event_header *record;

	for (int round = 0; round < 3; round++) {
		uint64_t put = 0, taken = 0;

		while (put_numbered(queue, PERF_RECORD_SAMPLE, put))
			put++;
		uint64_t samples = put;
		while (put_numbered(queue, PERF_RECORD_MMAP2, put))
			put++;
		assert_in_range(samples * sizeof(struct numbered), 3 * MB, 4 * MB);
		assert_in_range(put, samples + 1, 4 * MB / sizeof(struct numbered));

		perf_queue_publish(queue);
		assert_true(perf_queue_wait(queue));
		while ((record = perf_queue_next(queue)))
			assert_int_equal(((const struct numbered *)record)->number, taken++);
		assert_int_equal(taken, put);
	}
	perf_queue_free(queue);
}

TEST(an_ended_queue_still_gives_what_it_holds)
{
	struct perf_queue *queue = perf_queue_new(4 * MB);

	assert_true(put_numbered(queue, PERF_RECORD_SAMPLE, 7));
	assert_null(perf_queue_next(queue));
	perf_queue_end(queue);
	assert_true(perf_queue_wait(queue));
	assert_non_null(perf_queue_next(queue));
	assert_null(perf_queue_next(queue));
	assert_false(perf_queue_wait(queue));
	perf_queue_free(queue);
}

TEST(a_record_that_wraps_comes_in_one_piece)
{
	const struct perf_event_header header = { .size = 4 * sizeof(uint64_t) };
	uint64_t words[8] = { 22, 33, [7] = 11 };
	uint64_t spare[4];
	struct perf_ring ring = { .data = (const char *)words, .bytes = sizeof(words) };

	memcpy(&words[6], &header, sizeof(header));
	const uint64_t *record =
		(const void *)perf_ring_record(&ring, 5 * sizeof(words) + 6 * 8, spare);

	assert_memory_equal(record + 1, ((uint64_t[]){ 11, 22, 33 }), 3 * sizeof(uint64_t));
}

TEST(a_sample_loses_only_its_empty_part_wherever_the_ring_wraps)
{
	struct {
		struct perf_sample_start start;
		uint64_t callchain_length, callchain[2], abi, registers[3];
		uint64_t reserved_bytes, stack[16], filled_bytes;
	} whole = {
		.start = { { .type = PERF_RECORD_SAMPLE, .size = sizeof(whole) }, .time_ns = 70 },
		.callchain_length = 2,
		.callchain = { PERF_CONTEXT_KERNEL, 5 },
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.registers = { 1, 2, 3 },
		.reserved_bytes = sizeof(whole.stack),
		.stack = { 4, 5, 6, [15] = 7 },
	}, cut;
	const size_t fillings[] = { 0, 24, sizeof(whole.stack) };

	uint64_t words[64];
	struct perf_ring ring = { NULL, (const char *)words, sizeof(words), .clock_offset_ns = 7 };

	for (size_t i = 0; i < LENGTH(fillings) * LENGTH(words); i++) {
		uint64_t position = i * sizeof(words[0]);

		whole.filled_bytes = fillings[i / LENGTH(words)];
		for (size_t at = 0; at < sizeof(whole); at += sizeof(words[0]))
			memcpy((char *)words + (position + at) % sizeof(words), (char *)&whole + at,
			       sizeof(words[0]));

		struct perf_stack_layout layout = perf_stack_layout(&ring, position, 3);

		assert_int_equal(layout.registers_offset, offsetof(typeof(whole), registers));
		perf_ring_copy(&ring, position, layout.stack_offset + layout.filled_bytes,
			       &cut.start.header);
		assert_int_equal(perf_ring_time_ns(&ring, position), 77);
		assert_int_equal(cut.start.time_ns, 77);

		struct perf_stack_sample sample = perf_stack_sample(&cut.start.header, 3);

		assert_int_equal(sample.callchain[sample.callchain_length - 1], 5);
		assert_memory_equal(sample.registers, whole.registers, sizeof(whole.registers));
		assert_int_equal(sample.stack_bytes, whole.filled_bytes);
		assert_memory_equal(sample.stack, whole.stack, sample.stack_bytes);
	}
}

static size_t stack_kept(struct tops *tops, pid_t tid, uint64_t stack_pointer)
{
	struct {
		struct perf_sample_start start;
		uint64_t callchain_length, abi, registers[REGISTER_COUNT];
		uint64_t reserved_bytes, stack[128], filled_bytes;
	} sample = {
		.start = { { .type = PERF_RECORD_SAMPLE, .size = sizeof(sample) }, .tid = tid },
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.registers[REGISTER_SP] = stack_pointer,
		.reserved_bytes = sizeof(sample.stack),
		.filled_bytes = sizeof(sample.stack),
	};
	struct perf_ring ring = { .data = (const char *)&sample, .bytes = PERF_RECORD_MAX_BYTES };

	return tops_sample_bytes(tops, &ring, 0) - offsetof(typeof(sample), stack);
}

static void see_top(struct tops *tops, struct top *top, unsigned times, uint64_t address)
{
	while (times--)
		tops_learn(tops, 7, top, &(struct stack_copy){ 5000, NULL, 1024 },
			   (struct unwind_result){ UNWIND_COMPLETE, 1, address - 5000 });
}

TEST(a_stack_is_cut_at_its_top_only_while_that_holds_still)
{
	static struct tops tops;
	struct top top = { 0 };

	see_top(&tops, &top, TOP_SAMPLES_TO_TRUST - 1, 5200);
	assert_int_equal(stack_kept(&tops, 7, 5000), 1024);
	see_top(&tops, &top, 1, 5200);
	assert_int_equal(stack_kept(&tops, 7, 4800), 400);
	assert_int_equal(stack_kept(&tops, 7, 4000), 1024);
	assert_int_equal(stack_kept(&tops, 7, 5208), 1024);
	assert_int_equal(stack_kept(&tops, 7 + TOPS, 4800), 1024);
	see_top(&tops, &top, 1, 5400);
	assert_int_equal(stack_kept(&tops, 7, 4800), 1024);

	/* That top turns out to be a coroutine's, within the thread's own stack. */
	see_top(&tops, &top, TOP_SAMPLES_TO_TRUST, 5400);
	assert_int_equal(stack_kept(&tops, 7, 4800), 600);
	tops_learn(&tops, 7, &top, &(struct stack_copy){ 4800, NULL, 600 },
		   (struct unwind_result){ UNWIND_OUT_OF_STACK, 1, 900 });
	see_top(&tops, &top, TOP_SAMPLES_TO_TRUST, 5400);
	assert_int_equal(stack_kept(&tops, 7, 4800), 1024);
}

static size_t whole_sample(void *context __attribute__((unused)), const struct perf_ring *ring,
			   uint64_t position)
{
	return ((const struct perf_event_header *)perf_ring_at(ring, position))->size;
}

static void rename_on_cpu(int cpu, int number)
{
	char name[16];
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	assert_int_equal(sched_setaffinity(0, sizeof(only), &only), 0);
	snprintf(name, sizeof(name), "%d", number);
	pthread_setname_np(pthread_self(), name);
}

TEST(records_from_two_cpus_come_out_in_order)
{
	enum {
		RENAMES = 50
	};
	struct perf_event_attr attr = perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct error err;
	cpu_set_t allowed;
	int cpus[2], fds[2], found = 0;

	attr.disabled = 0;
	attr.comm = 1;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
		cpus[found] = cpu;
		if (CPU_ISSET(cpu, &allowed) &&
		    (fds[found] = perf_event_open(&attr, PERF_SELF, cpu, &err)) >= 0)
			found++;
	}
	if (found < 2) {
		print_message("needs two CPUs and perf_event_open\n");
		skip();
		return;
	}

	struct perf_queue *queue = perf_queue_new(4 * MB);
	struct perf_drain *drain;

	assert_int_equal(perf_drain_start(&drain, queue, whole_sample, NULL, &err), 0);
	for (int i = 0; i < 2; i++)
		assert_int_equal(perf_drain_add(drain, fds[i], MB / 16, &err), i + 1);
	for (int number = 0; number < RENAMES; number++)
		rename_on_cpu(cpus[number % 2], number);
	perf_drain_free(drain);

	for (int number = 0; number < RENAMES; number++) {
		const struct perf_comm *comm = (const void *)perf_queue_next(queue);

		assert_non_null(comm);
		assert_int_equal(strtol(comm->name, NULL, 10), number);
		assert_int_equal(perf_origin(&comm->header)->cpu, cpus[number % 2]);
	}
	perf_queue_free(queue);
	close(fds[0]);
	close(fds[1]);
}

TEST(a_rate_above_the_limit_is_explained_and_a_site_makes_do_with_less)
{
	struct perf_event_attr attr =
		perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	struct error err;

	attr.freq = 1;
	attr.sample_freq = UINT32_MAX;

	struct perf_sites sites = { .gears = { { attr }, 1 } };
	int result = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, &err);

	if (result == -EACCES || result == -EPERM) {
		print_message("%s\n", err.message);
		skip();
	}
	assert_int_equal(result, -ERANGE);
	assert_non_null(strstr(err.message, "perf_event_max_sample_rate is"));
	assert_int_equal(perf_sites_add(&sites, PERF_SELF, PERF_ANY_CPU, MB, &err), 0);
	perf_sites_close(&sites);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_queue_refuses_samples_first_and_keeps_its_order),
		cmocka_unit_test(an_ended_queue_still_gives_what_it_holds),
		cmocka_unit_test(a_record_that_wraps_comes_in_one_piece),
		cmocka_unit_test(a_sample_loses_only_its_empty_part_wherever_the_ring_wraps),
		cmocka_unit_test(a_stack_is_cut_at_its_top_only_while_that_holds_still),
		cmocka_unit_test(records_from_two_cpus_come_out_in_order),
		cmocka_unit_test(a_rate_above_the_limit_is_explained_and_a_site_makes_do_with_less),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
