/* The records of samples on further events, and of the code that they hit. See record.h. */
#pragma once

#include <stdint.h>

#include "recording/counts.h"
#include "recording/stack.h"

enum sampled_purpose {
	SAMPLED_ON_REQUEST = 1,
	SAMPLED_FOR_FIGURES = 2, /* IPC and top-down for each function */
	SAMPLED_FOR_BOTTLENECK = 3,
	SAMPLED_FOR_SHARING = 4, /* loads and stores, with their addresses */
	SAMPLED_FOR_MMIO = 5,
};

/* For figures: the name of whichever event counts the cycles in which the core stalled. */
#define SAMPLED_STALLS "stalls"

/* Description, keyed by id. Put again when the rate changes. */
struct sampled_event_record {
	uint64_t id;
	const char *name;
	uint64_t purpose;
	/* For figures: the id of the cycles that were sampled at the same moments. */
	uint64_t leader;
	uint64_t precise;	 /* 1 if a sample names the instruction that caused it */
	uint64_t samples_per_s;	 /* at most, from one busy thread */
	uint64_t sample_cost_ns; /* 0 if not measured */
	const char *node;	 /* of the top-down tree, if it was chosen for that */
};

enum access_flag {
	ACCESS_LOAD = 1 << 0,
	ACCESS_STORE = 1 << 1,
	ACCESS_HITM = 1 << 2, /* the line came from another core's cache, modified */
};

struct event_sample_record {
	uint64_t event; /* its id */
	uint64_t tid;
	uint64_t cpu;
	uint64_t period; /* the events that the sample stands for */
	uint64_t flags;	 /* enum sample_flag */
	/* Unless it was sampled on request, only one function and what is inlined into it. */
	const struct stack *stack;

	uint64_t access; /* enum access_flag; 0 if there is no address */
	uint64_t address;
	uint64_t latency_cycles; /* 0 if not known */
	const char *variable;	 /* at the address, or else its mapping; given with ACCESS_HITM */
};

/* Description, keyed by module, build_id and offset: consecutive instructions of one function. */
struct code_record {
	const char *module;
	const char *build_id;
	uint64_t offset;  /* of the first, within the module's file */
	uint64_t address; /* and as objdump shows it */
	const char *function;
	const char *folder;	  /* that relative paths of source files start from */
	const char *instructions; /* disassembled, a line each */
	const char *names;	  /* of files and functions, a line each */

	/* For each instruction. Names are numbered from 1, and 0 is unknown. */
	struct counts sizes;
	struct counts lines;
	struct counts files;
	struct counts inlined; /* the innermost function, if that is not the one above */

	uint64_t user, group; /* that own the module, and so chose the paths of its source */
};
