/* Which CPU's formulas the counts call for, and what those formulas must know of the machine. */
#pragma once

struct report;

/* Gives report->counters its facts and its catalog. */
void model_settle(struct report *report);
