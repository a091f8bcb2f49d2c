/* The events that the user asked to sample on. A zeroed list is empty. */
#pragma once

#include "collect/sampler/sides.h"

struct requests {
	event_specs specs;
	ARRAY(struct side_group) groups;
};

/* Fails if a name is wrong. */
int requests_parse(struct requests *requests, struct collection *collection, struct error *err);

/* Opens them, or opens them anew, at the main event's rate, and records which cannot be had. */
void requests_open(struct requests *requests, struct sides *sides);

/* They can be opened again after the first of these. */
void requests_pause(struct requests *requests);
void requests_close(struct requests *requests);
