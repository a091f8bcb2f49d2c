/* Where functions begin and end, by their .eh_frame entries, which stripping leaves in place. */
#pragma once

#include "symbols/object.h"

struct bound {
	uint64_t start;
	uint64_t end;
};

/* Sorted by start. */
typedef ARRAY(struct bound) bound_list;

void bounds_read(bound_list *bounds, const struct object *object);

/* Only those that an exception passes through without running or asking anything. */
void bounds_read_plain(bound_list *bounds, const struct object *object);
