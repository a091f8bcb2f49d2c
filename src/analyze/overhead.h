/* Estimates what the recording cost its target, from unit costs measured on the same machine. */
#pragma once

#include "analyze/report.h"

void overhead_estimate(struct report *report);
