/* How full each ring and mempool is. */
#pragma once

#include "collect/pipelines/inventory.h"

/* Reads them all, and puts what has accrued. Returns false if the memory has gone. */
bool levels_tick(struct inventory *inventory);

/* Whether a ring of the program's is in use, and so worth reading between ticks. */
bool levels_are_moving(const struct inventory *inventory);
void levels_glance(struct inventory *inventory);
