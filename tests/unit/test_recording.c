#include "recording.h"

#include <stdio.h>

#include "recording/chunk.h"
#include "recording/dictionary.h"
#include "recording/index.h"

#define EVERYTHING ((struct time_range){ 0, UINT64_MAX })
#define FLUSHES 6
#define SAMPLES_A_FLUSH 10

struct tally {
	size_t samples;
	size_t whole_stacks;
	size_t threads;
	uint64_t last_ns;
};

static void count(void *context, const struct record *record)
{
	struct tally *tally = context;

	tally->threads += record->type == RECORD_THREAD;
	if (record->type != RECORD_SAMPLE)
		return;

	const struct stack *stack = record->sample.stack;
	char expected[32];

	/* The period says what the leaf should be called, so a mix-up cannot pass as whole. */
	snprintf(expected, sizeof(expected), "leaf%d", (int)record->sample.period);
	if (strcmp(stack->frame->function, "[damaged]") != 0)
		assert_string_equal(stack->frame->function, expected);
	tally->samples++;
	tally->whole_stacks += stack->caller && strcmp(stack->caller->frame->function, "main") == 0;
	tally->last_ns = record->time_ns;
}

static struct scratch record_flushes(uint64_t apart_ns)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct error err;

	writer_put(scratch.writer, &(struct record){ .type = RECORD_THREAD,
						     .time_ns = START_NS,
						     .thread = { 7, 7, "worker" } });
	for (int flush = 0; flush < FLUSHES; flush++) {
		char names[32];

		snprintf(names, sizeof(names), "main;leaf%d", flush);
		for (int i = 0; i < SAMPLES_A_FLUSH; i++)
			scratch_sample(&scratch, flush * apart_ns + i, 7, flush, names);
		assert_int_equal(writer_flush(scratch.writer, &err), 0);
	}
	scratch_finish(&scratch);
	return scratch;
}

static struct tally tally_of(const struct scratch *scratch, struct time_range range, size_t *damage)
{
	struct reader *reader = scratch_read(scratch);
	struct tally tally = { 0 };

	reader_descriptions(reader, count, &tally);
	reader_events(reader, range, count, &tally);
	*damage = reader_damage(reader);
	reader_close(reader);
	return tally;
}

static void check_rx(void *context, const struct record *record)
{
	++*(int *)context;
	assert_int_equal(record->time_ns, START_NS - 5);
	assert_int_equal(record->span_ns, 100);
	assert_int_equal(record->dpdk_rx.packets, UINT64_MAX);
	assert_int_equal(record->dpdk_rx.batches.count, 3);
	assert_int_equal(record->dpdk_rx.batches.items[2], 300);
	assert_int_equal(record->dpdk_rx.stall_watched_ns, 9);
}

TEST(fields_come_back_as_written)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	const uint64_t batches[] = { 1, 0, 300, 0, 0 };
	int seen = 0;

	writer_put(scratch.writer,
		   &(struct record){ .type = RECORD_DPDK_RX,
				     .time_ns = START_NS - 5,
				     .span_ns = 100,
				     .dpdk_rx = { .packets = UINT64_MAX,
						  .batches = { batches, LENGTH(batches) },
						  .stall_watched_ns = 9 } });
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	reader_events(reader, EVERYTHING, check_rx, &seen);
	assert_int_equal(seen, 1);
	reader_close(reader);
	close(scratch.fd);
}

TEST(a_file_cut_anywhere_opens_up_to_the_cut)
{
	struct scratch scratch = record_flushes(NS_PER_S);
	size_t previous = FLUSHES * SAMPLES_A_FLUSH, damage;

	assert_int_equal(tally_of(&scratch, EVERYTHING, &damage).samples, previous);
	for (off_t size = lseek(scratch.fd, 0, SEEK_END) - 1;
	     size >= (off_t)sizeof(struct file_header); size--) {
		assert_int_equal(ftruncate(scratch.fd, size), 0);

		struct tally tally = tally_of(&scratch, EVERYTHING, &damage);
		assert_int_equal(damage, 0);
		assert_int_equal(tally.whole_stacks, tally.samples);
		assert_true(tally.samples == previous ||
			    tally.samples == previous - SAMPLES_A_FLUSH);
		previous = tally.samples;
	}
	assert_int_equal(previous, 0);
	close(scratch.fd);
}

static void flip(int fd, off_t offset)
{
	char byte;

	assert_int_equal(pread(fd, &byte, 1, offset), 1);
	byte ^= 0x10;
	assert_int_equal(pwrite(fd, &byte, 1, offset), 1);
}

TEST(any_damaged_byte_is_reported_and_costs_one_chunk)
{
	struct scratch scratch = record_flushes(NS_PER_S);
	off_t size = lseek(scratch.fd, 0, SEEK_END);
	size_t damage;

	for (off_t offset = sizeof(struct file_header); offset < size; offset++) {
		flip(scratch.fd, offset);
		assert_true(tally_of(&scratch, EVERYTHING, &damage).samples >=
			    (FLUSHES - 1) * SAMPLES_A_FLUSH);
		assert_int_equal(damage, 1);
		flip(scratch.fd, offset);
	}
	close(scratch.fd);
}

TEST(a_chunk_that_lost_more_bytes_than_follow_it_hides_no_other)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	char last[200];
	struct error err;
	size_t damage;

	for (uint64_t i = 0; i < 5000; i++)
		scratch_sample(&scratch, i * i * i % NS_PER_S, 7, 0, "main;leaf0");
	assert_int_equal(writer_flush(scratch.writer, &err), 0);

	off_t end = lseek(scratch.fd, 0, SEEK_END), kept = end - 2 * (off_t)sizeof(last);
	scratch_sample(&scratch, 1, 7, 0, "main;leaf0");
	scratch_finish(&scratch);

	ssize_t size = pread(scratch.fd, last, sizeof(last), end);
	assert_int_equal(pwrite(scratch.fd, last, size, kept), size);
	assert_int_equal(ftruncate(scratch.fd, kept + size), 0);
	assert_int_equal(tally_of(&scratch, EVERYTHING, &damage).last_ns, START_NS + 1);
	assert_int_equal(damage, 1);
	close(scratch.fd);
}

TEST(each_segment_reads_alone)
{
	struct scratch scratch = record_flushes(100 * NS_PER_S);
	struct chunk_index index = { 0 };
	struct error err;
	size_t damage;

	assert_int_equal(chunk_index_build(&index, scratch.fd, "test", &err), 0);
	array_each(chunk, &index.chunks)
		if (chunk->header.segment != FLUSHES - 1)
			flip(scratch.fd, chunk->payload_offset);
	array_free(&index.chunks);

	struct tally tally = tally_of(&scratch, EVERYTHING, &damage);
	assert_int_equal(tally.threads, 1);
	assert_int_equal(tally.whole_stacks, SAMPLES_A_FLUSH);
	close(scratch.fd);
}

TEST(a_range_takes_its_start_and_not_its_end)
{
	struct scratch scratch = record_flushes(NS_PER_S);
	struct time_range range = { START_NS + 2 * NS_PER_S, START_NS + 3 * NS_PER_S + 4 };
	size_t damage;
	struct tally tally = tally_of(&scratch, range, &damage);

	assert_int_equal(tally.whole_stacks, SAMPLES_A_FLUSH + 4);
	assert_int_equal(tally.last_ns, range.to_ns - 1);
	close(scratch.fd);
}

static void put_entry(byte_buffer *out, uint64_t type, const uint64_t *numbers, size_t count)
{
	size_t entry = wire_begin_entry(out, type);

	wire_put_difference(out, START_NS, 0);
	for (size_t i = 0; i < count; i++)
		wire_put_number(out, numbers[i]);
	wire_end_entry(out, entry);
}

static void sum_lost(void *context, const struct record *record)
{
	*(uint64_t *)context += record->lost.in_kernel + record->lost.in_queue;
}

/* Reads a recording that ends in a chunk of this content, which it frees. */
static uint64_t lost_in_chunk(byte_buffer *content, uint32_t entries, size_t damage)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	struct chunk_header header = { .kind = CHUNK_EVENTS,
				       .entries = entries,
				       .last_ns = UINT64_MAX };
	byte_buffer chunk = { 0 };
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	uint64_t lost = 0;

	scratch_finish(&scratch);
	chunk_pack(&chunk, header, content, compressor);
	assert_int_equal(write(scratch.fd, chunk.items, chunk.count), chunk.count);

	struct reader *reader = scratch_read(&scratch);
	reader_events(reader, EVERYTHING, sum_lost, &lost);
	assert_int_equal(reader_damage(reader), damage);
	reader_close(reader);
	ZSTD_freeCCtx(compressor);
	array_free(content);
	array_free(&chunk);
	close(scratch.fd);
	return lost;
}

TEST(unknown_types_and_fields_are_skipped_and_missing_ones_are_zero)
{
	byte_buffer content = { 0 };

	put_entry(&content, 9999, (uint64_t[]){ 0, 1000, 1000 }, 3);
	put_entry(&content, RECORD_LOST, (uint64_t[]){ 0, 1, 2, 1000 }, 4);
	put_entry(&content, RECORD_LOST, (uint64_t[]){ 0, 4 }, 2);
	assert_int_equal(lost_in_chunk(&content, 3, 0), 7);
}

TEST(a_small_chunk_that_unpacks_to_too_much_is_damage)
{
	byte_buffer content = { 0 };

	put_entry(&content, RECORD_LOST, (uint64_t[]){ 0, 4 }, 2);
	(void)array_slot(&content, CHUNK_MAX_BYTES);
	assert_int_equal(lost_in_chunk(&content, 1, 1), 0);
}

static void measure_depth(void *depth, const struct record *record)
{
	assert_string_equal(record->sample.stack->frame->function, "leaf");
	for (const struct stack *stack = record->sample.stack; stack; stack = stack->caller)
		++*(size_t *)depth;
}

TEST(too_deep_a_stack_is_cut_and_keeps_its_leaf)
{
	struct scratch scratch = scratch_begin(TARGET_COMMAND);
	ARRAY(char) names = { 0 };
	size_t depth = 0;

	for (size_t i = 0; i < STACK_MAX_DEPTH + 10; i++)
		memcpy(array_extend(&names, 2), "f;", 2);
	memcpy(array_extend(&names, sizeof("leaf")), "leaf", sizeof("leaf"));
	scratch_sample(&scratch, 1, 1, 1, names.items);
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);
	reader_events(reader, EVERYTHING, measure_depth, &depth);
	assert_int_equal(depth, STACK_MAX_DEPTH);
	reader_close(reader);
	array_free(&names);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_come_back_as_written),
		cmocka_unit_test(a_file_cut_anywhere_opens_up_to_the_cut),
		cmocka_unit_test(any_damaged_byte_is_reported_and_costs_one_chunk),
		cmocka_unit_test(a_chunk_that_lost_more_bytes_than_follow_it_hides_no_other),
		cmocka_unit_test(each_segment_reads_alone),
		cmocka_unit_test(a_range_takes_its_start_and_not_its_end),
		cmocka_unit_test(unknown_types_and_fields_are_skipped_and_missing_ones_are_zero),
		cmocka_unit_test(a_small_chunk_that_unpacks_to_too_much_is_damage),
		cmocka_unit_test(too_deep_a_stack_is_cut_and_keeps_its_leaf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
