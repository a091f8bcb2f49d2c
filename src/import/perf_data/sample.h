/* The kernel's records, whose fields are those that their event's attributes asked for. */
#pragma once

#include "import/perf_data/file.h"

/* What was not asked for is zero or empty. */
struct perf_sample {
	struct perf_event *event;
	unsigned mode; /* PERF_RECORD_MISC_USER and the like */
	uint64_t ip, time_ns, period;
	uint32_t pid, tid;
	uint32_t cpu; /* or SAMPLE_CPU_UNKNOWN */

	/* Of the event, or of its whole group: for each a value and an id, maybe with more. */
	struct bytes counts;
	size_t count_words, id_word;

	struct bytes callchain;
	struct bytes branches; /* from, to and flags for each, latest first */
	uint64_t abi;
	struct bytes registers;
	struct bytes stack; /* the part that was filled */
};

/* Returns false if the record is damaged. The sample points into it. */
bool perf_sample_parse(struct perf_sample *sample, const struct perf_file *file,
		       struct perf_record record);

/* Of any other record of the kernel's. 0 if it has none, as in those that perf makes up. */
uint64_t perf_record_time(const struct perf_file *file, struct perf_record record);
