/* Which NUMA nodes the program ran on, and which held its data. */
#pragma once

#include "analyze/memory/memory.h"

void nodes_take(struct report *report, const struct record *record);
void nodes_finish(struct memory *memory);
void nodes_free(struct memory *memory);
