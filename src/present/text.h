/* The report for people. */
#pragma once

#include <stdio.h>

#include "present/terminal.h"
#include "verdict/hosts.h"

enum detail {
	DETAIL_SUMMARY, /* one screen */
	DETAIL_FULL,
};

void text_check_write(FILE *out, const struct report *report, const struct verdict *audit);
/* What `peak` measured. */
void text_peak_write(FILE *out, const struct report *report);

void text_report_write(FILE *out, const struct report *report, const struct verdict *verdict,
		       enum detail detail);
/* The same, where and how the terminal says. */
void text_report_draw(const struct terminal *terminal, const struct report *report,
		      const struct verdict *verdict, enum detail detail);

void text_hosts_write(FILE *out, const struct hosts *hosts, enum detail detail);
