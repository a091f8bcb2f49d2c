/* Every term, column and counter that whystall shows or reads, in plain words. */
#pragma once

#include <stddef.h>

struct term {
	const char *name;    /* as whystall shows it, or as the driver does for a counter */
	const char *aliases; /* JSON keys and vendors' names, joined by '|'; may be NULL */
	const char *meaning; /* whole sentences */
	const char *advice;  /* what a high or rising value calls for; may be NULL */
};

/* The terms of one subject. glossary.c lists the subjects. */
struct subject {
	const char *name; /* "NIC counters" */
	const struct term *terms;
	size_t count;
};

/* From index 0, and then NULL. */
const struct subject *glossary_subject(size_t index);
