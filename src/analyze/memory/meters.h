/* Turns counter records into each socket's rates: for the selection, by interval and by tick. */
#pragma once

#include "analyze/memory/memory.h"

struct meters *meters_new(void);
void meters_free(struct meters *meters);

void meters_take_group(struct meters *meters, const struct counter_group_record *record);

/* Every description must have been taken, since each tick is held against the peak. */
void meters_take_values(struct meters *meters, struct report *report, const struct record *record);

/* Fills in the machine and the sockets of report->memory. */
void meters_finish(struct meters *meters, struct report *report);
