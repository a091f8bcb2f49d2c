/* One function's samples, against its instructions and its source lines. */
#pragma once

#include "analyze/sampled/events.h"

/* One copy of the function's code: its own, or that of a function which it was inlined into. */
struct listing {
	const char *function;
	const char *build_id;
	const char *folder; /* that relative source paths start from; may be empty */
	struct weight weight;
	ARRAY(struct instruction) instructions; /* in order of offset */
};

struct annotated_line {
	const char *folder, *file;
	struct author author;
	uint64_t line;
	struct weight weight;
};

struct annotation {
	const struct function *function;
	struct shown_event event;
	struct weight weight;		    /* in its own code and what was inlined into that */
	struct weight without_code;	    /* the part on instructions that the recording lacks */
	ARRAY(struct listing) listings;	    /* heaviest first */
	ARRAY(struct annotated_line) lines; /* heaviest first */
};

/* Gives the report an annotation of the shown event. The name may start with "module:". */
int report_annotate(struct report *report, const char *name, struct error *err);

/* Accepts NULL. */
void annotation_free(struct annotation *annotation);

static inline double annotation_pct(const struct annotation *annotation, struct weight weight)
{
	return percent(weight.amount, annotation->weight.amount);
}
