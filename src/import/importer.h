/*
 * An importer turns one tool's output into the records that a source would have made.
 *
 * People paste several tools' output into one file, so a document goes to every importer that
 * recognises some of it, and each takes only its own lines. What is ambiguous is an error.
 *
 * Every input starts at origin_ns. Rates are put as the counts of a span of one second, and totals
 * of an unknown time with a span of 0. An analysis divides by the spans of its own records.
 */
#pragma once

#include "import/fields.h"
#include "recording/writer.h"

/* What the user said of the machine that the files come from. Zero where they said nothing. */
struct import_options {
	const char *cpu_id;
	const char *link;   /* "gen3x16" */
	const char *driver; /* "mlx5" */
	double speed_bits_per_s;
	double interval_s;
	/* For a table of cores against rate. */
	const char *nic_model;
	unsigned frame_bytes;
	double offered_pps;

	bool skips_code; /* no instructions will be shown, so none need be disassembled */
};

struct import {
	const struct import_options *options;
	struct writer *writer;
	uint64_t origin_ns;
	uint64_t counter_group_ids; /* given out so far */
	const char *sampled_by;	    /* the input that the samples come from, or NULL */
	struct table admitted;	    /* for import_admit() */
};

typedef ARRAY(struct document *) document_list;

struct importer {
	const char *name; /* of the tool: "perf stat"; NULL for a profile */
	bool (*recognises)(struct document *document);
	/* Is given all that it recognised at once, in the order of the command line. */
	int (*read)(struct import *import, const document_list *documents, struct error *err);
	/* Optional: puts what the options alone describe, after every importer has read. */
	int (*finish)(struct import *import, struct error *err);
};

/* Says that something in the input was left out or cannot be worked out, and what would help. */
void import_unavailable(struct import *import, const char *what, const char *why,
			const char *remedy);

void import_setting(struct import *import, const char *name, const char *value);

struct name_limit {
	size_t most;
	const char *what; /* "interfaces" */
};

/* Fails if the name is one too many of its kind, in all the inputs together. */
int import_admit(struct import *import, const struct name_limit *limit, const char *name,
		 const struct document *document, const struct line *line, struct error *err);
