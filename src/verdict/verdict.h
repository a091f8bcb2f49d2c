/* What the figures mean: findings, and the one among them that says what holds the work back. */
#pragma once

#include "analyze/report.h"

enum limit {
	LIMIT_UNDECIDED, /* a finding that does not settle the question */
	LIMIT_CPU,
	LIMIT_MEMORY,
	LIMIT_PCIE,
	LIMIT_IO_PATH,
	LIMIT_LINK,
	LIMIT_TX_QUEUE,
	LIMIT_BUFFERS,
	LIMIT_QUOTA,
	LIMIT_STALLS,
	LIMIT_BLOCKED,
	LIMIT_NONE,
	LIMIT_UNKNOWN,
};

enum confidence {
	CONFIDENCE_INFERRED,
	CONFIDENCE_OBSERVED,
	CONFIDENCE_CONFIRMED, /* an experiment moved it */
};

enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_CRITICAL,
};

struct evidence {
	const char *name;
	double value;
	const char *unit;
};

struct finding {
	const char *id;
	enum severity severity;
	enum confidence confidence;
	enum limit limit;
	const char *summary;
	const char *advice;
	ARRAY(struct evidence) evidence;
	ARRAY(const char *) ruled_out; /* "the CPU, since ..." */
	enum place_kind place_kind;    /* the thread or CPU that it blames, if any */
	uint64_t place;
	const struct curve *curve; /* the scaling curve that it is about, if any */
	const char *setup_gist;	   /* a few words, if it is a risk in the set-up */
	bool sums_up; /* it says what the figures show, for when nothing names a limit */
};

struct verdict {
	const struct finding *decisive;	   /* NULL only in an audit */
	ARRAY(struct finding *) findings;  /* the decisive one first, then by severity */
	ARRAY(struct judged_phase) phases; /* see phases.h */
	struct arena memory;
};

void verdict_reach(struct verdict *verdict, const struct report *report);
/* Only the audit of the set-up, which reaches no verdict: `decisive` stays NULL. */
void verdict_audit(struct verdict *verdict, const struct report *report);
void verdict_free(struct verdict *verdict);

const char *limit_name(enum limit limit);
const char *confidence_name(enum confidence confidence);
const char *severity_name(enum severity severity);
