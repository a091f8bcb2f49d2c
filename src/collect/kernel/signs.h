/* The perf events that show what the kernel does to a thread, and what each one's samples mean. */
#pragma once

#include "base/array.h"
#include "collect/kernel/mark.h"
#include "collect/kernel/sample.h"
#include "collect/kernel/tracefs.h"

struct sign {
	struct perf_event_attr attr;
	const struct meaning *meaning;
	struct tep_format_field *number;
	struct tep_format_field *name;
	int anchor_fd; /* a disabled copy on ourselves, which keeps its tracepoint registered */
};

struct signs {
	struct tracefs tracefs;
	ARRAY(struct sign) list;
	unsigned kinds; /* by KERNEL_BIT: what they show */
	/* Fields that every tracepoint has in the same place. */
	struct tep_format_field *flags;
	struct tep_format_field *kernel_tid;
};

/* Finds those that we may open. Fails, saying why, if they include no tracepoint. */
int signs_open(struct signs *signs, struct error *err);

/* Returns at once, and leaves the slow part to a child process. Close every other copy first. */
void signs_close(struct signs *signs);

/* The tracepoint that fires at each timer interrupt, or NULL. */
const struct sign *signs_timer(const struct signs *signs);

enum kernel_event_kind sign_kind(const struct sign *sign);

struct mark signs_read(struct signs *signs, const struct sign *sign,
		       const struct kernel_sample *sample);
