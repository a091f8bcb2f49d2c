/* The report as one JSON object. docs/json.md lists the keys, which scripts depend on. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "verdict/hosts.h"

void json_check_write(FILE *out, const struct report *report, const struct verdict *audit);
/* What `peak` measured. */
void json_peak_write(FILE *out, const struct report *report);

/* The caller owns it. */
json_t *json_report(const struct report *report, const struct verdict *verdict);
void json_report_write(FILE *out, const struct report *report, const struct verdict *verdict);
void json_hosts_write(FILE *out, const struct hosts *hosts);
