/* The report as one JSON object. docs/json.md lists the keys, which scripts depend on. */
#pragma once

#include <stdio.h>

#include "verdict/verdict.h"

void json_check_write(FILE *out, const struct report *report, const struct verdict *audit);
/* What `peak` measured. */
void json_peak_write(FILE *out, const struct report *report);

void json_report_write(FILE *out, const struct report *report, const struct verdict *verdict);
