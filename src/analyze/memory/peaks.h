/* What memory can do: as measured, and in theory. */
#pragma once

#include "analyze/memory/memory.h"

void peaks_take(struct report *report, struct peaks *peaks, const struct record *record);
void peaks_finish(const struct report *report, struct peaks *peaks);
void peaks_free(struct peaks *peaks);

/* Sets both peaks of the machine (PLACE_ALL) or of the place's socket. */
void peaks_of_place(const struct report *report, enum place_kind kind, struct memory_place *place);
