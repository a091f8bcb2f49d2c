/* A function's samples beside its source lines and instructions, for people. */
#pragma once

#include <stdio.h>

#include "analyze/report.h"

/* The report must have been annotated. */
void text_annotation_write(FILE *out, const struct report *report);
