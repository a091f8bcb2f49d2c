/* The layouts of the kernel's records, for events that began as perf_event_describe(). */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "collect/perf/ring.h"
#include "symbols/maps.h"

/* When and where a record was made. It starts a sample and ends every other record. */
struct perf_origin {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t event_id;
	uint32_t cpu;
	uint32_t reserved;
};

size_t perf_origin_offset(const struct perf_event_header *record);
const struct perf_origin *perf_origin(const struct perf_event_header *record);

struct perf_lost {
	struct perf_event_header header;
	uint64_t event_id;
	uint64_t count;
};

/* The PMU's own buffer overflowed, as can happen with precise samples. */
struct perf_lost_samples {
	struct perf_event_header header;
	uint64_t count;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT, for threads and processes alike. */
struct perf_task {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
};

struct perf_comm {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	char name[];
};

struct perf_mmap2 {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t length;
	uint64_t file_offset;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t inode_generation;
	uint32_t protection;
	uint32_t flags;
	char path[];
};

/* Its path points into the record. */
struct mapping perf_mapping(const struct perf_mmap2 *mmap);

struct perf_ksymbol {
	struct perf_event_header header;
	uint64_t address;
	uint32_t size;
	uint16_t type;
	uint16_t flags;
	char name[];
};

/*
 * How the two kinds of sample below start, so that they can share a ring and be told apart by their
 * event. Of a struct perf_origin, only the ids and the time are in place.
 */
struct perf_sample_start {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t address; /* of the data, if the event knows it */
	uint64_t event_id;
	uint32_t cpu;
	uint32_t reserved;
	uint64_t period;
};

#define PERF_START_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

/* A sample of one instruction. Its address comes as a register, to leave the start as it is. */
struct perf_leaf_sample {
	struct perf_sample_start start;
	uint64_t weight;
	uint64_t data_source; /* union perf_mem_data_src */
	uint64_t abi;
	uint64_t ip;
};

void perf_ask_for_leaves(struct perf_event_attr *attr);

#define PERF_STACK_FIELDS \
	(PERF_START_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct perf_stack_sample {
	const uint64_t *callchain; /* innermost first, with PERF_CONTEXT_* markers among them */
	size_t callchain_length;
	uint64_t abi;		   /* PERF_SAMPLE_REGS_ABI_*: none, in a kernel thread */
	const uint64_t *registers; /* in the order of their bits in the event's mask */
	const void *stack;	   /* user memory from the stack pointer up */
	size_t stack_bytes;
};

/*
 * The kernel reserves the full size of a stack copy, but stops filling it where the stack ends.
 * Offsets are from the record's start. All of a leaf sample comes before its stack_offset.
 */
struct perf_stack_layout {
	size_t registers_offset;
	size_t stack_offset;
	size_t filled_bytes;
};

struct perf_stack_layout perf_stack_layout(const struct perf_ring *ring, uint64_t position,
					   size_t register_count);

/* Takes a record that was cut to end within the filled part of its stack. */
struct perf_stack_sample perf_stack_sample(const struct perf_event_header *record,
					   size_t register_count);
