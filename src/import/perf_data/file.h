/*
 * What a perf.data says about its records. Linux describes the format in
 * tools/perf/Documentation/perf.data-file-format.txt, and the records in linux/perf_event.h.
 *
 * A file has a header, the events' attributes and the records, and then "features" such as names
 * and build ids, which perf adds as it ends. In a pipe all of these come as records.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/table.h"
#include "import/document.h"
#include "import/perf_data/bytes.h"
#include "recording/record.h"

#define PERF_BUILD_ID_BYTES 20

/* The records that perf adds to the kernel's. */
enum {
	PERF_OWN_FIRST = 64,
	PERF_OWN_ATTR = 64,
	PERF_OWN_TRACING_DATA = 66,
	PERF_OWN_BUILD_ID = 67,
	PERF_OWN_ROUND_END = 68,
	PERF_OWN_HARDWARE_TRACE = 71,
	PERF_OWN_EVENT_UPDATE = 78,
	PERF_OWN_FEATURE = 80,
	PERF_OWN_COMPRESSED = 81,
	PERF_OWN_COMPRESSED_PADDED = 83,
};

enum {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU_MODEL = 8,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_STAT = 19,
	FEATURE_FOLDER = 24,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct bytes body;
};

struct perf_event {
	struct perf_event_attr attr;
	const char *name;	  /* NULL if the file gives none */
	struct set_event *in_set; /* NULL until it has a sample */
};

struct perf_file {
	const char *name;
	FILE *in;	     /* at the first record */
	uint64_t data_bytes; /* UINT64_MAX if the records go on to the end */
	time_t written;
	const char *flaw; /* as in a sample_set */
	bool is_of_counts;

	ARRAY(struct perf_event *) events;
	struct machine_record machine; /* its strings are NULL where unknown */

	/* Private. */
	FILE *copy;
	struct table event_of_id, build_id_of_path;
	struct arena memory;
};

/* Close it even after an error. */
int perf_file_open(struct perf_file *file, struct document *document, struct error *err);
void perf_file_close(struct perf_file *file);

/* In features.c. */
void perf_file_add_event(struct perf_file *file, struct bytes attr, struct bytes ids);
void perf_file_add_feature(struct perf_file *file, uint64_t feature, struct bytes content);

/* Takes one of perf's own records, if it describes the file. */
void perf_file_describe(struct perf_file *file, struct perf_record record);

/* NULL if there is none. */
struct perf_event *perf_file_event(const struct perf_file *file, uint64_t id);

/* Empty if there is none. */
const char *perf_file_build_id(const struct perf_file *file, const char *path);
