/* The body of a request to record, as words for `whystall record`. A pure function of its bytes. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct order {
	const char *name;    /* of the file, with no folder in it; NULL for any */
	double duration_s;   /* 0 for no limit */
	ARRAY(char *) words; /* options, and then any command after "--" */
	struct arena strings;
};

/* Checks types alone, and leaves the values to `record`. Free it even after an error. */
int order_parse(struct order *order, const char *body, size_t size, struct error *err);
void order_free(struct order *order);
