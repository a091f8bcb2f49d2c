/* Makes a recording in memory, for tests of whatever reads one. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit.h"

#include "base/clock.h"
#include "recording/reader.h"
#include "recording/writer.h"

#define START_NS (1000 * NS_PER_S)

struct scratch {
	int fd;
	struct writer *writer;
	struct stack_pool pool;
};

static inline struct scratch scratch_begin(enum target_kind kind)
{
	struct scratch scratch = { .fd = memfd_create("test", 0) };
	struct error err;

	assert_int_equal(writer_open(&scratch.writer, dup(scratch.fd), &err), 0);
	writer_put(scratch.writer,
		   &(struct record){ .type = RECORD_RUN,
				     .time_ns = START_NS,
				     .run = { .command = "test", .target_kind = kind } });
	return scratch;
}

/* From a list such as "main;parse", outermost first. +name is inlined, and !name the kernel's. */
static inline const struct stack *scratch_stack(struct scratch *scratch, const char *names)
{
	const struct stack *stack = NULL;
	char *copy = alloc_string(names), *rest;

	for (char *name = strtok_r(copy, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
		struct frame frame = { .function = name + strspn(name, "+!"),
				       .module = "/bin/test",
				       .flags = (*name == '+' ? FRAME_INLINED : 0) |
						(*name == '!' ? FRAME_KERNEL : 0) };

		stack = stack_pool_call(&scratch->pool, stack,
					stack_pool_frame(&scratch->pool, &frame));
	}
	free(copy);
	return stack;
}

static inline void scratch_sample(struct scratch *scratch, uint64_t time_ns, uint64_t tid,
				  uint64_t period, const char *names)
{
	writer_put(scratch->writer,
		   &(struct record){ .type = RECORD_SAMPLE,
				     .time_ns = START_NS + time_ns,
				     .sample = { .tid = tid,
						 .period = period,
						 .stack = scratch_stack(scratch, names) } });
}

static inline void scratch_finish(struct scratch *scratch)
{
	struct error err;

	assert_int_equal(writer_close(scratch->writer, &err), 0);
	stack_pool_free(&scratch->pool);
}

static inline struct reader *scratch_read(const struct scratch *scratch)
{
	struct reader *reader;
	struct error err;

	assert_int_equal(reader_adopt(&reader, dup(scratch->fd), "test", &err), 0);
	return reader;
}
